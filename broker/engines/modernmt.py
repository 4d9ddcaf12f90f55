"""ModernMT (modernmt.com/api)."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from broker.engines.base import LATIN_AMERICAN_SPANISH, Limits, Request, Result, Setting
from broker.engines.service import ServiceWithContext, address, chosen
from broker.faults import Fault
from broker.markup import Markup
from postedit.context import SegmentContext


class ModernMT(ServiceWithContext):
    options: ClassVar = {
        **address("https://api.modernmt.com"),
        "hints": Setting("The ids of memories to adapt to, with commas between them."),
    }
    key_variable = "MODERNMT_API_KEY"
    hosted = True
    limits = Limits(texts=128, size=10_000)
    markup = Markup.XML
    source_codes: ClassVar = {
        "zh-Hans": "zh-CN",
        "zh-Hant": "zh-TW",
        "no": "nb",
        "fil": "tl",
        "sr-Latn": "sr-Latn",
        "sr-Cyrl": "sr-Cyrl",
    }
    target_codes: ClassVar = {**source_codes, "pt-BR": "pt-BR", "pt": "pt-PT", **LATIN_AMERICAN_SPANISH}
    faults: ClassVar = {"^4.*UnsupportedLanguage": Fault.LANGUAGE}
    context_settings = ("neighbours",)
    context_per_call = "before", "after"
    bills_context = False

    @classmethod
    def payload(cls, request: Request, contexts: Sequence[SegmentContext], settings: Mapping[str, str]) -> Any:
        """In place of the context vector, which weighs the account's memories, stands the request for it."""
        hints = chosen(settings, hints="hints")
        body = {
            "source": request.source,
            "target": request.target,
            "q": request.texts,
            "format": "text/xml" if request.marked else "text/plain",
        }
        if around := "\n".join(contexts[0].before + contexts[0].after):
            return body | {
                "context_vector": {"source": request.source, "text": around, "targets": request.target, **hints}
            }
        return body | hints

    def translate_in_context(self, request: Request, contexts: Sequence[SegmentContext]) -> Result:
        body = self.payload(request, contexts, self.settings)
        if question := body.pop("context_vector", None):
            vector = self._get("/context-vector", question)["vectors"].get(request.target)
            body |= {"context_vector": vector} if vector else self.chosen(hints="hints")
        items = self._get("/translate", body)
        return Result([item["translation"] for item in items], sum(item["billedCharacters"] for item in items))

    def _get(self, path: str, body: Mapping[str, object]) -> Any:
        return self.post(path, json=body, headers={"MMT-ApiKey": self.key, "X-HTTP-Method-Override": "get"})["data"]
