"""The findings of any logs as text, JSON or one HTML file. Language pairs are never pooled."""

from collections import defaultdict
from collections.abc import Sequence
from importlib.resources import files
from typing import Any, NamedTuple

from markupsafe import Markup

from reports.output.tables import printable, table_text, wrapped
from reports.process import findings, graphs
from reports.process.logs import Detail, Session
from reports.process.notices import notices
from reports.process.study import Study

MOST_GRAPHS = 20

_PAGE = Markup(
    '<!doctype html><html lang="en"><meta charset="utf-8"><title>Where the time goes</title>'
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">"
    "<style>{}</style><main><h1>Where the time goes</h1>{}</main></html>"
)


class Pair(NamedTuple):
    study: Study
    sections: list[findings.Section]

    @property
    def languages(self) -> dict[str, str | None]:
        first = self.study.sessions[0]
        return {"source_lang": first.source_lang or None, "target_lang": first.target_lang or None}

    @property
    def title(self) -> str:
        return " to ".join(language or "unknown" for language in self.languages.values())


def pairs_of(sessions: Sequence[Session], others: Sequence[Session], *, models: bool) -> list[Pair]:
    grouped = defaultdict[tuple[str, str], list[Session]](list)
    for session in sessions:
        grouped[session.source_lang, session.target_lang].append(session)
    studies = [
        Study(own, [other for other in others if other.target_lang == target_lang])
        for (_, target_lang), own in grouped.items()
    ]
    makers = (findings.sections, *((findings.state_sections, findings.effect_sections) if models else ()))
    return [Pair(study, [section for make in makers for section in make(study)]) for study in studies]


def as_json(pairs: Sequence[Pair]) -> dict[str, Any]:
    return {
        "pairs": [
            pair.languages | {"notices": notices(pair.study)} | {s.name: s.rows for s in pair.sections}
            for pair in pairs
        ]
    }


def as_text(pairs: Sequence[Pair]) -> str:
    blocks = []
    for pair in pairs:
        blocks.append(printable(pair.title))
        blocks += [table_text(section.table) for section in pair.sections] or wrapped("The logs hold no timed edits.")
    return "\n\n".join(blocks)


def as_html(pairs: Sequence[Pair]) -> str:
    from reports.output.html import table_html

    parts = []
    for pair in pairs:
        study = pair.study
        parts.append(Markup("<h2>{}</h2>").format(pair.title))
        parts += [Markup('<p class="notice">{}</p>').format(notice) for notice in notices(study)]
        parts += [table_html(section.table) for section in pair.sections]
        drawn = study.passages.filter(detail=Detail.KEYSTROKES).head(MOST_GRAPHS)
        for passage, session, key in drawn.select("passage", "Session", "Unit").rows():
            pictures = graphs.activity_graph(study.logs[passage]) + graphs.progression_graph(study, passage)
            parts.append(Markup("<details><summary>{} {}</summary>{}</details>").format(session, key, pictures))
    return _PAGE.format(Markup((files("reports") / "static/style.css").read_text("utf-8")), Markup("\n").join(parts))
