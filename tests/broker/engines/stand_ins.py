"""Loopback stand-ins for the services. Their shapes and limits are written apart from the adapters'."""

import base64
import csv
import io
import json
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

KEY = "sk-test-4f9a1c77e2d0b356"


class Call(NamedTuple):
    path: str
    query: dict
    headers: Message
    body: object
    size: int
    method: str = "POST"


class Canned(NamedTuple):
    status: int
    body: object = b""
    headers: tuple = ()


@dataclass
class Service:
    path: str
    texts: Callable
    """From a call."""
    marked: Callable
    reply: Callable
    """From the translations."""
    key: Callable
    errors: dict
    most_texts: int
    fits: Callable = lambda call, texts: True
    settings: str = ""
    headers: Callable = field(default=lambda texts: ())


def _bearer(call):
    return call.headers.get("Authorization", "").removeprefix("Bearer ")


def _google(status, reason, message):
    return Canned(status, {"error": {"code": status, "message": message, "errors": [{"reason": reason}]}})


def _azure(code, message):
    return Canned(code // 1000, {"error": {"code": code, "message": message}})


def _amazon(status, name):
    return Canned(status, {"__type": name, "message": "The request failed."})


def _typed(status, kind, message="The request failed."):
    return Canned(status, {"status": status, "error": {"type": kind, "code": kind, "message": message}})


def openai_reply(text, finish="stop"):
    message = {"role": "assistant", "content": text}
    return {
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": 70, "completion_tokens": 12, "total_tokens": 82},
    }


def anthropic_reply(text, stop="end_turn"):
    content = [{"type": "thinking", "thinking": "Easy."}, {"type": "text", "text": text}]
    return {
        "type": "message",
        "content": content,
        "stop_reason": stop,
        "usage": {"input_tokens": 70, "output_tokens": 12},
    }


SERVICES = {
    "deepl": Service(
        "/v2/translate",
        lambda call: call.body["text"],
        lambda call: call.body.get("tag_handling") == "xml",
        lambda texts: {
            "translations": [{"detected_source_language": "EN", "text": t, "billed_characters": len(t)} for t in texts]
        },
        lambda call: call.headers["Authorization"].removeprefix("DeepL-Auth-Key "),
        {
            "key": Canned(403),
            "busy": Canned(429, {"message": "Too many requests"}),
            "quota": Canned(456, {"message": "Quota exceeded"}),
            "language": Canned(400, {"message": "Value for 'target_lang' not supported."}),
        },
        most_texts=50,
        fits=lambda call, texts: call.size <= 128 * 1024,
    ),
    "google": Service(
        "/language/translate/v2",
        lambda call: call.body["q"],
        lambda call: call.body.get("format", "html") == "html",
        lambda texts: {"data": {"translations": [{"translatedText": text} for text in texts]}},
        lambda call: call.headers["X-Goog-Api-Key"],
        {
            "key": _google(400, "badRequest", "API key not valid. Please pass a valid API key."),
            "busy": _google(403, "userRateLimitExceeded", "User Rate Limit Exceeded"),
            "quota": _google(403, "dailyLimitExceeded", "Daily Limit Exceeded"),
            "language": _google(400, "badRequest", "Bad language pair: en|de"),
        },
        most_texts=128,
        fits=lambda call, texts: call.size <= 100_000,
    ),
    "azure": Service(
        "/translate",
        lambda call: [item["text"] for item in call.body],
        lambda call: call.query.get("textType") == "html",
        lambda texts: [{"translations": [{"text": text, "to": "de"}]} for text in texts],
        lambda call: call.headers["Ocp-Apim-Subscription-Key"],
        {
            "key": _azure(401000, "The request is not authorized."),
            "busy": _azure(429001, "Request limits exceeded."),
            "quota": _azure(403001, "The subscription has exceeded its free quota."),
            "language": _azure(400036, "The target language is not valid."),
        },
        most_texts=1000,
        fits=lambda call, texts: sum(map(len, texts)) <= 50_000,
        settings=",region=westeurope",
        headers=lambda texts: [("X-metered-usage", sum(map(len, texts)))],
    ),
    "amazon": Service(
        "/",
        lambda call: [call.body["Text"]],
        lambda call: " id=" in call.body["Text"],
        lambda texts: {"TranslatedText": texts[0], "SourceLanguageCode": "en", "TargetLanguageCode": "de"},
        lambda call: KEY if "Credential=TESTKEYID/" in call.headers["Authorization"] else "",
        {
            "key": _amazon(400, "UnrecognizedClientException"),
            "busy": _amazon(400, "ThrottlingException"),
            "quota": _amazon(400, "LimitExceededException"),
            "language": _amazon(400, "UnsupportedLanguagePairException"),
        },
        most_texts=1,
        fits=lambda call, texts: len(texts[0].encode()) <= 10_000,
        settings=",region=eu-west-1",
    ),
    "modernmt": Service(
        "/translate",
        lambda call: call.body["q"],
        lambda call: call.body.get("format", "text/xml") == "text/xml",
        lambda texts: {
            "status": 200,
            "data": [{"translation": t, "characters": len(t), "billedCharacters": len(t)} for t in texts],
        },
        lambda call: call.headers["MMT-ApiKey"],
        {
            "key": _typed(401, "AuthenticationException"),
            "busy": _typed(429, "TooManyRequestsException"),
            "quota": _typed(402, "PaymentRequiredException"),
            "language": _typed(400, "UnsupportedLanguageException"),
        },
        most_texts=128,
    ),
    "libretranslate": Service(
        "/translate",
        lambda call: call.body["q"],
        lambda call: call.body["format"] == "html",
        lambda texts: {
            "translatedText": [text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&") for text in texts]
        },
        lambda call: call.body.get("api_key", KEY),
        {
            "key": Canned(403, {"error": "Invalid API key"}),
            "busy": Canned(429, {"error": "Slowdown: 20 per 1 minute"}),
            "quota": Canned(402),
            "language": Canned(400, {"error": "de is not supported"}),
        },
        most_texts=10,
    ),
    "apy": Service(
        "/translate",
        lambda call: [call.body["q"]],
        lambda call: True,
        lambda texts: {
            "responseData": {"translatedText": f"*{texts[0]}"},
            "responseDetails": None,
            "responseStatus": 200,
        },
        lambda call: KEY,
        {
            "key": Canned(401),
            "busy": Canned(429),
            "quota": Canned(402),
            "language": Canned(
                400,
                {"status": "error", "code": 400, "message": "Bad Request", "explanation": "That pair is not installed"},
            ),
        },
        most_texts=1,
        fits=lambda call, texts: len(texts[0].encode()) <= 4096,
    ),
    "openai": Service(
        "/chat/completions",
        lambda call: [call.body["messages"][-1]["content"]],
        lambda call: "XML" in call.body["messages"][0]["content"],
        lambda texts: openai_reply(f"<translation>{texts[0]}</translation>"),
        _bearer,
        {
            "key": _typed(401, "invalid_api_key", f"Incorrect API key provided: {KEY[:8]}***{KEY[-4:]}"),
            "busy": _typed(429, "rate_limit_exceeded"),
            "quota": _typed(429, "insufficient_quota"),
        },
        most_texts=1,
        settings=",model=small",
    ),
    "anthropic": Service(
        "/v1/messages",
        lambda call: [call.body["messages"][-1]["content"]],
        lambda call: "XML" in str(call.body["system"]),
        lambda texts: anthropic_reply(f"<translation>{texts[0]}</translation>"),
        _bearer,
        {
            "key": _typed(401, "authentication_error"),
            "busy": _typed(529, "overloaded_error"),
            "quota": _typed(400, "billing_error"),
        },
        most_texts=1,
        settings=",model=small",
    ),
    "http": Service(
        "/",
        lambda call: [segment["text"] for segment in call.body["segments"]],
        lambda call: call.body["format"] == "xml",
        lambda texts: {"segments": [{"id": str(n), "text": text} for n, text in enumerate(texts, 1)][::-1]},
        _bearer,
        {
            "key": Canned(401),
            "busy": Canned(429),
            "quota": Canned(402),
            "language": Canned(422, {"error": "No German."}),
        },
        most_texts=25,
        fits=lambda call, texts: sum(map(len, texts)) <= 20_000,
    ),
}


def shout(text, marked):
    """The stand-ins' translation: capitals. Markup and entities survive only if the request declared them."""
    if not marked:
        return text.upper()
    assert not re.search(r"&(?!\w+;)|<(?![/a-z])", text), "The markup is not well formed."
    return re.sub(r"<[^>]*>|&\w+;|([^<&]+)", lambda part: part[0].upper() if part[1] else part[0], text)


def _with_terms(text, terms):
    text = re.sub(r'<mstrans:dictionary translation="([^"<]*)">[^<]*</mstrans:dictionary>', r"\1", text)
    for source, target in terms.items():
        text = text.replace(source, target)
    return text


class Account:
    """DeepL's glossaries, Amazon's terminologies and ModernMT's context vectors. `calls` has the calls about them."""

    def __init__(self):
        self.glossaries, self.names, self.calls, self.room = {}, {}, [], 100

    def terms_for(self, call):
        """None if the call names a glossary of ours that is not there."""
        body = call.body if isinstance(call.body, dict) else {}
        named = body.get("glossary_id") or body.get("TerminologyNames", [""])[0]
        return self.glossaries.get(named, None if "tryandsee" in named else {})

    def answer(self, call):
        operation = call.headers.get("X-Amz-Target", "").rpartition(".")[2]
        if not (call.path.startswith(("/v3/glossaries", "/context-vector")) or "Terminolog" in operation):
            return None
        self.calls.append(call)
        if call.path == "/context-vector":
            return Canned(200, {"status": 200, "data": {"vectors": {call.body["targets"]: "4:1,5:0.04"}}})
        if call.method == "DELETE" or operation == "DeleteTerminology":
            self.glossaries.pop(call.body.get("Name") or call.path.rpartition("/")[2], None)
            return Canned(200)
        if call.method == "GET" or operation == "ListTerminologies":
            listed = [{"glossary_id": id_, "name": self.names[id_], "Name": id_} for id_ in list(self.glossaries)]
            return Canned(200, {"glossaries": listed, "TerminologyPropertiesList": listed})
        if len(self.glossaries) >= self.room:
            return _amazon(400, "LimitExceededException") if operation else Canned(456)
        if operation:
            name = id_ = call.body["Name"]
            _, *rows = csv.reader(io.StringIO(base64.b64decode(call.body["TerminologyData"]["File"]).decode()))
        else:
            name, id_ = call.body["name"], f"tryandsee{len(self.calls)}"
            rows = [line.split("\t") for line in call.body["dictionaries"][0]["entries"].split("\n")]
        self.names[id_], self.glossaries[id_] = name, dict(rows)
        return Canned(
            200, {"glossary_id": id_, "name": name, "creation_time": "2027-01-01T00:00:00.000Z", "dictionaries": []}
        )


class StandIn(ThreadingHTTPServer):
    """`script` holds answers to give first. `before` sees each call's texts, and may wait or return an answer."""

    request_queue_size = 128

    def __init__(self, kind):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.kind, self.service, self.url = kind, SERVICES[kind], f"http://127.0.0.1:{self.server_port}"
        self.calls, self.script, self.before, self.translate = [], [], lambda texts: None, shout
        self.check_key, self.stopping = True, threading.Event()
        self.account = Account()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def spec(self, settings="", name="trial"):
        return f"{name}={self.kind},url={self.url},key_env=STAND_IN_KEY{self.service.settings}{settings}"

    @property
    def received(self):
        return [text for call in self.calls for text in self.service.texts(call)]

    def answer(self, call):
        service = self.service
        if answer := self.account.answer(call):
            return answer
        if call.path != service.path:
            return Canned(404, b"<html>Not found</html>")
        self.calls.append(call)
        texts = service.texts(call)
        if canned := self.script.pop(0) if self.script else self.before(texts):
            return canned
        if self.check_key and service.key(call) != KEY:
            return service.errors["key"]
        if len(texts) > service.most_texts or not service.fits(call, texts):
            return Canned(413)
        if (terms := self.account.terms_for(call)) is None:
            return _amazon(400, "ResourceNotFoundException") if self.kind == "amazon" else Canned(404)
        translations = [self.translate(_with_terms(text, terms), service.marked(call)) for text in texts]
        return Canned(200, service.reply(translations), service.headers(texts))

    def hang(self, texts):
        self.stopping.wait()

    def handle_error(self, request, client_address):
        pass  # a client that gave up

    def close(self):
        self.stopping.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        raw, url = self.rfile.read(int(self.headers.get("Content-Length", 0))), urlsplit(self.path)
        body = dict(parse_qsl(raw.decode()))
        with suppress(ValueError):
            body = json.loads(raw)
        status, answer, headers = self.server.answer(
            Call(url.path, dict(parse_qsl(url.query)), self.headers, body, len(raw), self.command)
        )
        answer = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(answer), **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(answer)

    def do_GET(self):
        self.do_POST()

    def do_DELETE(self):
        self.do_POST()

    def log_message(self, *_):
        pass
