"""OpenAI's chat completions, and the many servers that speak the same protocol."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar
from urllib.parse import urlsplit

from broker.engines.base import Request, Result, Setting
from broker.engines.chat import OPTIONS, Chat, outcome, system_prompt, turns
from broker.engines.service import address, chosen
from broker.faults import Fault, ServiceError
from postedit.context import SegmentContext

_OTHER_LIMIT = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
_UNKNOWN_FIELD = re.compile("unsupported|not supported|not permitted|unknown|unrecogni[sz]ed", re.I)


class OpenAI(Chat):
    options: ClassVar = {
        **address("https://api.openai.com/v1"),
        **OPTIONS,
        "temperature": Setting("Left out by default, since reasoning models refuse it.", form="number"),
    }
    key_variable = "OPENAI_API_KEY"
    faults: ClassVar = {
        "insufficient_quota": Fault.QUOTA,
        "^400 .*(API_KEY_INVALID|API key not valid|API key expired|pass a valid API key)": Fault.KEY,  # Gemini
        "model_not_found|unsupported_(parameter|value)|invalid.model|^404 .*model|extra_forbidden": Fault.SETUP,
    }
    _renames_limit = False
    """Whether the server has refused the name that its address suggests."""

    @classmethod
    def payload(cls, request: Request, contexts: Sequence[SegmentContext], settings: Mapping[str, str]) -> Any:
        [text], [context] = request.texts, contexts
        body = {
            "model": settings["model"],
            "messages": [
                {"role": "system", "content": system_prompt(request, context, settings)},
                *turns(text, context),
            ],
            _limit_field(settings["url"]): cls.most_tokens(text, settings)[1],
            **chosen(settings, reasoning_effort="effort"),
        }
        return body | ({"temperature": float(settings["temperature"])} if settings["temperature"] else {})

    def translate_in_context(self, request: Request, contexts: Sequence[SegmentContext]) -> Result:
        body, renamed = self.payload(request, contexts, self.settings), self._renames_limit
        try:
            reply = self._complete(body, renamed)
        except ServiceError as error:
            named = any(field in error.detail for field in _OTHER_LIMIT)
            if error.status not in (400, 422) or not named or not _UNKNOWN_FIELD.search(error.detail):
                raise
            reply = self._complete(body, not renamed)
            self._renames_limit = not renamed
        choice, usage = reply["choices"][0], reply.get("usage") or {}
        message = choice.get("message") or {}  # Gemini has none for what it filters
        reason = "refusal" if message.get("refusal") else choice.get("finish_reason")
        sent, received = usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0
        # Some servers count thoughts, which they bill, only in the total.
        received = max(received, (usage.get("total_tokens") or 0) - sent)
        return Result([outcome(_text(message.get("content")), reason, request)], None, sent, received)

    def _complete(self, body: dict[str, Any], renamed: bool) -> Any:
        if renamed:
            body = {_OTHER_LIMIT.get(field, field): value for field, value in body.items()}
        return self.post("/chat/completions", json=body, headers=self.bearer())


def _limit_field(url: str) -> str:
    """OpenAI's reasoning models refuse the older name. Mistral refuses the newer, and Ollama ignores it."""
    at_openai = (urlsplit(url).hostname or "").endswith((".openai.com", ".openai.azure.com"))
    return "max_completion_tokens" if at_openai else "max_tokens"


def _text(content: Any) -> str:
    """Mistral's reasoning models answer in parts, of which their thoughts are one."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part["type"] == "text")
    return content or ""
