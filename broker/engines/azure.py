"""Azure AI Translator, version 3.0."""

import html
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import regex

from broker.engines.base import Limits, Request, Result, Setting
from broker.engines.service import ServiceWithContext, address, chosen
from broker.faults import Fault, ServiceError
from broker.markup import ENTITY
from postedit.context import SegmentContext, TermInUse
from postedit.languages import base_language
from postedit.words import UNSPACED_SCRIPTS

_LETTER = rf"[\w--[{UNSPACED_SCRIPTS}]]"
_NOT_WITHIN_A_WORD = f"(?!(?<={_LETTER}){_LETTER})"
_MARKERS = f"</?(?:span|img)[^>]*>|{ENTITY.pattern}"


class Azure(ServiceWithContext):
    options: ClassVar = {
        **address("https://api.cognitive.microsofttranslator.com"),
        "region": Setting("The resource's region, unless it is global.", form="word", affects_output=False),
        "category": Setting("The id of a custom model.", form="word"),
    }
    key_variable = "AZURE_TRANSLATOR_KEY"
    hosted = True
    limits = Limits(texts=1000, size=30_000)  # the free tier takes about 33,300 characters a minute
    source_codes: ClassVar = {
        **{tag: tag for tag in ("zh-Hans", "zh-Hant", "sr-Latn", "sr-Cyrl", "mn-Cyrl", "mn-Mong")},
        **{"no": "nb", "fa-AF": "prs"},
        **{"ku": "kmr", "ku-Arab": "ku", "ckb": "ku"},  # its ku is Central Kurdish
    }
    target_codes: ClassVar = {**source_codes, "pt-BR": "pt", "pt": "pt-pt", "fr-CA": "fr-ca"}
    faults: ClassVar = {
        r"\b403001\b": Fault.QUOTA,
        r"\b4000(03|19|23|35|36)\b": Fault.LANGUAGE,
        r"\b4000(02|75)\b": Fault.SETUP,
    }
    context_settings = ("terms",)

    @classmethod
    def objection_to(cls, source: str, target: str, settings: Mapping[str, str]) -> str | None:
        if settings["terms"] and "en" not in (base_language(source), base_language(target)):
            return "Azure takes terms only into or out of English."
        return None

    @classmethod
    def payload(cls, request: Request, contexts: Sequence[SegmentContext], settings: Mapping[str, str]) -> Any:
        query = {
            "api-version": "3.0",
            "from": request.source,
            "to": request.target,
            "textType": "html" if request.marked else "plain",
            **chosen(settings, category="category"),
        }
        texts = (_with_dictionary(text, context)[0] for text, context in zip(request.texts, contexts, strict=True))
        return {"params": query, "json": [{"text": text} for text in texts]}

    @classmethod
    def usable_term(cls, term: TermInUse) -> TermInUse | None:
        return term.verbatim()

    @classmethod
    def added_by(cls, context: SegmentContext, text: str) -> str:
        return _with_dictionary(text, context)[1]

    def translate_in_context(self, request: Request, contexts: Sequence[SegmentContext]) -> Result:
        if cause := self.objection_to(request.source, request.target, self.settings):
            raise ServiceError(Fault.LANGUAGE, cause)
        headers = {"Ocp-Apim-Subscription-Key": self.key, **self.chosen(**{"Ocp-Apim-Subscription-Region": "region"})}
        answer = self.client.send(
            "POST", "/translate", headers=headers, **self.payload(request, contexts, self.settings)
        )
        billed = answer.headers.get("X-Metered-Usage", "")
        texts = [item["translations"][0]["text"] for item in answer.json()]
        return Result(texts, int(billed) if billed.isdigit() else None)


def _with_dictionary(text: str, context: SegmentContext) -> tuple[str, str]:
    """The text with its terms marked for the dynamic dictionary, and all the markup that this adds."""
    targets = {
        spelling: term.targets[0]
        for term in context.terms
        for spelling in (term.written, html.escape(term.written, quote=False))
    }
    if not targets:
        return text, ""
    added = []

    def marked(found: regex.Match[str]) -> str:
        if found["term"] is None:
            return found[0]
        start, end = f'<mstrans:dictionary translation="{html.escape(targets[found[0]])}">', "</mstrans:dictionary>"
        added.append(start + end)
        return start + found[0] + end

    terms = "|".join(map(regex.escape, sorted(targets, key=len, reverse=True)))
    pattern = f"{_NOT_WITHIN_A_WORD}(?P<term>{terms}){_NOT_WITHIN_A_WORD}|{_MARKERS}"
    return regex.sub(pattern, marked, text, flags=regex.V1), "".join(added)
