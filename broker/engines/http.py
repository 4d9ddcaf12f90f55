"""A vendor's own engine, through the contract in docs/vendor-engine.md."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import msgspec

from broker.engines.base import Limits, Request, Result, Setting, Unusable
from broker.engines.service import ServiceWithContext, address, chosen
from broker.faults import Fault, ServiceError
from broker.markup import Markup
from postedit.context import Ingredients, SegmentContext


class Vendor(ServiceWithContext):
    options: ClassVar = {**address(), "model": Setting("Passed on, for a vendor with several models.")}
    limits = Limits(texts=25, size=20_000)
    markup = Markup.XML
    context_settings = Ingredients._fields
    faults: ClassVar = {"^422": Fault.LANGUAGE}

    @classmethod
    def language(cls, tag: str, *, target: bool) -> str:
        return tag

    @classmethod
    def payload(cls, request: Request, contexts: Sequence[SegmentContext], settings: Mapping[str, str]) -> Any:
        return {
            "source_lang": request.source,
            "target_lang": request.target,
            "format": "xml" if request.marked else "text",
            "segments": [
                {"id": str(number), "text": text} | ({"context": msgspec.to_builtins(context.said)} if context else {})
                for number, (text, context) in enumerate(zip(request.texts, contexts, strict=True), 1)
            ],
            **chosen(settings, model="model"),
        }

    def translate_in_context(self, request: Request, contexts: Sequence[SegmentContext]) -> Result:
        body = self.payload(request, contexts, self.settings)
        ids = [segment["id"] for segment in body["segments"]]
        items = self.post("", json=body, headers=self.bearer())["segments"]
        if sorted(item["id"] for item in items) != sorted(ids):
            raise ServiceError(Fault.MALFORMED, "Its segments do not have the ids that were sent, each once.")
        declined = Unusable("The engine declined to translate the segment.")
        texts = {item["id"]: declined if item["text"] is None else item["text"] for item in items}
        return Result([texts[id_] for id_ in ids])
