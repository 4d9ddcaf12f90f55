"""Finds a glossary's terms in a source, and checks that a translation uses them and none that are forbidden."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import regex

from assist.messages import FoundTerm, Term
from assist.tokens import Span, is_spaced, is_word, spans, tokens
from assist.word_forms import WordForms
from postedit.checks.findings import Finding, Problem, named
from postedit.inline_code import find_code, without_code
from postedit.tags import TAG, without_tags


class _Phrases:
    """Finds phrases in any inflection. Each stands for some terms."""

    def __init__(self, forms: WordForms, phrases: Iterable[tuple[str, Term]]) -> None:
        self._forms = forms
        self._by_first_word = defaultdict[str, dict[tuple[str, ...], list[Term]]](dict)
        for phrase, term in phrases:
            if words := tuple(tokens(forms.fold(phrase))):
                self._by_first_word[forms.key(words[0])].setdefault(words, []).append(term)

    def find(self, text: str) -> Iterator[tuple[Span, list[Term]]]:
        """Where phrases overlap, the first and longest. Of equally long ones, one that is written so wins."""
        if not self._by_first_word:
            return
        code = {place for piece in find_code(text) for place in range(piece.start, piece.end)}
        code.update(tag.start() for tag in TAG.finditer(text))
        places = [span for span in spans(text) if span.start not in code]
        words, place = [self._forms.fold(text[start:end]) for start, end in places], 0
        while place < len(words):
            if self._by_first_word.keys().isdisjoint(keys := self._forms.keys(words[place])):
                place += 1
                continue
            matching = [
                (len(phrase), list(phrase) == words[place : place + len(phrase)], terms)
                for key in keys
                for phrase, terms in self._by_first_word.get(key, {}).items()
                if place + len(phrase) <= len(words)
                and all(map(self._forms.is_form, phrase, words[place : place + len(phrase)]))
            ]
            length, _, terms = max(matching, key=lambda match: match[:2], default=(1, False, []))
            if terms:
                yield Span(places[place].start, places[place + length - 1].end), terms
            place += length


class Glossary:
    """Not safe for several threads at once."""

    def __init__(self, terms: Iterable[Term], source_lang: str = "", target_lang: str = "") -> None:
        terms, self._target_forms = list(terms), WordForms(target_lang)
        self._sources = _Phrases(WordForms(source_lang), ((term.source, term) for term in terms))
        self._always_forbidden = {term for term in terms if not term.source}
        # The right terms are looked for too, since one may hold a forbidden word.
        guarded = {term.source for term in terms if term.forbidden}
        rivals = (term for term in terms if term.source in guarded or self._always_forbidden)
        self._targets = _Phrases(self._target_forms, ((term.target, term) for term in rivals))

    def find(self, source: str) -> list[FoundTerm]:
        return [_found(span, terms) for span, terms in self._sources.find(source) if _targets(terms)]

    def entries_in(self, source: str) -> list[tuple[Span, list[Term]]]:
        """Each place that has a term, with all its entries, forbidden ones too."""
        return list(self._sources.find(source))

    def missing(self, terms: Iterable[FoundTerm], translation: str, *, strict: bool = False) -> list[FoundTerm]:
        """The terms of which the translation has no target, in any inflection or compound.

        A warning to a translator gives a word the benefit of the doubt. An engine's score is `strict`.
        """
        if not (distinct := {tuple(term.targets): term for term in terms}):
            return []
        forms = self._target_forms
        text = forms.fold(without_tags(without_code(translation)))
        words, holds = set(tokens(text)), forms.holds if strict else forms.may_hold

        def has_word(wanted: str) -> bool:
            return wanted in words or any(forms.is_form(wanted, w) or holds(wanted, w) for w in words)

        def used(target: str) -> bool:
            wanted = list(filter(is_word, tokens(target)))
            if all(map(is_spaced, wanted)):
                return all(map(has_word, wanted))
            return "".join(_without_kana_ending(target).split()) in "".join(text.split())

        return [term for targets, term in distinct.items() if not any(map(used, map(forms.fold, targets)))]

    def findings(self, source: str, translation: str) -> Iterator[Finding]:
        """The forbidden terms that the translation uses, and the terms that it lacks."""
        found = self.entries_in(source)
        applying = self._always_forbidden.union(*(terms for _, terms in found))
        if any(term.forbidden for term in applying):
            wrong = (
                translation[start:end]
                for (start, end), terms in self._targets.find(translation)
                if (relevant := applying.intersection(terms)) and all(term.forbidden for term in relevant)
            )
            if names := named(dict.fromkeys(wrong)):
                yield Finding(Problem.FORBIDDEN_TERM, names)
        if lacking := self.missing((_found(span, terms) for span, terms in found if _targets(terms)), translation):
            pairs = (f"{source[term.start : term.end]} → {term.targets[0]}" for term in lacking)
            yield Finding(Problem.MISSING_TERM, named(pairs))


def _targets(terms: list[Term]) -> list[str]:
    return list(dict.fromkeys(term.target for term in terms if not term.forbidden))


def _found(span: Span, terms: list[Term]) -> FoundTerm:
    return FoundTerm(*span, _targets(terms), " ".join(dict.fromkeys(term.note for term in terms if term.note)))


def _without_kana_ending(term: str) -> str:
    """Japanese inflects the hiragana after a word's last kanji."""
    return regex.sub(r"(?<=\p{Han})\p{Hiragana}{1,3}\Z", "", term)
