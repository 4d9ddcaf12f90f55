"""DeepL API v2 (github.com/DeepLcom/openapi)."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from broker.engines.base import LATIN_AMERICAN_SPANISH, Limits, Request, Result, Setting
from broker.engines.glossaries import Entries, Glossaries, one_line
from broker.engines.service import ServiceWithContext, address, chosen
from broker.faults import Fault
from broker.markup import Markup
from postedit.context import SegmentContext, TermInUse
from postedit.languages import base_language

_PAID, _FREE = "https://api.deepl.com", "https://api-free.deepl.com"
_MOST_TERM_BYTES = 1024


class DeepL(ServiceWithContext):
    options: ClassVar = {
        **address(_PAID),
        "formality": Setting("The tone, in languages that have one.", choices=("prefer_more", "prefer_less")),
        "glossary": Setting("The id of a glossary in the account.", form="word"),
        "model": Setting("DeepL's model type, such as quality_optimized.", form="word"),
    }
    key_variable = "DEEPL_AUTH_KEY"
    hosted = True
    limits = Limits(texts=50, size=127 * 1024, unit="JSON bytes")  # the whole body may take 128 KiB
    markup = Markup.XML
    source_codes: ClassVar = {"no": "nb", "fil": "tl", "fa-AF": "prs", "ku": "kmr", "ku-Arab": "ckb"}
    target_codes: ClassVar = {
        **source_codes,
        **LATIN_AMERICAN_SPANISH,
        **{
            "de-CH": "de-CH",
            "fr-CA": "fr-CA",
            "en-US": "en-US",
            "en": "en-GB",
            "pt-BR": "pt-BR",
            "pt": "pt-PT",
            "zh-Hans": "zh-Hans",
            "zh-Hant": "zh-Hant",
        },
    }
    faults: ClassVar = {
        "^456": Fault.QUOTA,
        "^529": Fault.BUSY,
        "^400 .*(source|target)_lang": Fault.LANGUAGE,
        "^400 .*(glossary|model_type)": Fault.SETUP,
    }
    context_settings = "terms", "neighbours", "notes"
    context_per_call = "before", "after", "note", "edition"
    bills_context = False
    own_glossary = "glossary"

    def __init__(self, settings: Mapping[str, str]) -> None:
        super().__init__(settings)
        self._headers, self._glossaries = {"Authorization": f"DeepL-Auth-Key {self.key}"}, Glossaries(self)

    def url(self) -> str:
        return _FREE if self.key.endswith(":fx") and self.settings["url"] == _PAID else self.settings["url"]

    @classmethod
    def payload(cls, request: Request, contexts: Sequence[SegmentContext], settings: Mapping[str, str]) -> Any:
        """In place of the id of our glossary stand the entries that it must have."""
        body: dict[str, Any] = {
            "text": request.texts,
            "source_lang": request.source.upper(),
            "target_lang": request.target.upper(),
            "show_billed_characters": True,
            **chosen(settings, formality="formality", glossary_id="glossary", model_type="model"),
        }
        if request.marked:
            # Left to detect the outline, DeepL may end a sentence at an inline tag. Older accounts default to v1.
            body |= {"tag_handling": "xml", "tag_handling_version": "v2", "outline_detection": False}
        if around := _around(contexts[0]):
            body["context"] = around
        if entries := {source: target for context in contexts for source, target in _entries(context).items()}:
            body["glossary_id"] = entries
        return body

    @classmethod
    def usable_term(cls, term: TermInUse) -> TermInUse | None:
        return term.preferred()  # DeepL inflects it itself

    @classmethod
    def added_by(cls, context: SegmentContext, text: str) -> str:
        return _around(context) + "".join(source + target for source, target in _entries(context).items())

    def translate_in_context(self, request: Request, contexts: Sequence[SegmentContext]) -> Result:
        body = self.payload(request, contexts, self.settings)
        if isinstance(entries := body.get("glossary_id"), dict):
            return self._glossaries.use(
                contexts[0].edition, request, entries, lambda id_: self._translate(body | {"glossary_id": id_})
            )
        return self._translate(body)

    def create_glossary(self, name: str, request: Request, entries: Entries) -> str:
        dictionary = {
            "source_lang": base_language(request.source).upper(),
            "target_lang": base_language(request.target).upper(),
            "entries": "\n".join(map("\t".join, entries.items())),
            "entries_format": "tsv",
        }
        body = {"name": name, "dictionaries": [dictionary]}
        return str(self.post("/v3/glossaries", json=body, headers=self._headers)["glossary_id"])

    def delete_glossary(self, id_: str) -> None:
        self.client.send("DELETE", f"/v3/glossaries/{id_}", headers=self._headers)

    def list_glossaries(self) -> list[tuple[str, str]]:
        listed = self.client.send("GET", "/v3/glossaries", headers=self._headers).json()["glossaries"]
        return [(glossary["glossary_id"], glossary["name"]) for glossary in listed]

    def close(self) -> None:
        self._glossaries.close()
        super().close()

    def _translate(self, body: dict[str, Any]) -> Result:
        items = self.post("/v2/translate", json=body, headers=self._headers)["translations"]
        billed = [item.get("billed_characters") for item in items]
        return Result([item["text"] for item in items], None if None in billed else sum(billed))


def _around(context: SegmentContext) -> str:
    return "\n".join(filter(None, [context.note, *context.before, *context.after]))


def _entries(context: SegmentContext) -> Entries:
    pairs = ((one_line(term.source), one_line(term.targets[0])) for term in context.terms)
    return dict(pair for pair in pairs if all(0 < len(side.encode()) <= _MOST_TERM_BYTES for side in pair))
