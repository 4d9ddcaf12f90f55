"""Verdicts and what they rest on, in words."""

from collections.abc import Sequence
from datetime import date, timedelta

from broker.race.estimates import Estimates
from broker.race.records import Coverage
from broker.race.state import State


def listed(state: State, engines: Sequence[int]) -> str:
    *first, last = (state.entrants[engine].name for engine in engines)
    return f"{', '.join(first)} and {last}" if first else last


def verdict(estimates: Estimates, chosen: int) -> str:
    """What is shown of the chosen engine: on which measure, and against which rivals."""
    state, name = estimates.state, estimates.state.names[chosen]
    measure, unbeaten = state.settings.measure_in_words, estimates.unbeaten()
    slower = [rival for rival in state.compared if rival in estimates.slower]
    discarded = [rival for rival in state.compared if rival in estimates.discarded]
    on_effort = [rival for rival in state.compared if rival not in slower + discarded]
    if unbeaten:
        rivals = f"{'none of ' if len(on_effort) > 1 else ''}{listed(state, on_effort)}"
        better = "is better" if len(on_effort) > 1 else "is not better"
        sentences = [f"{name} is as good as any: {rivals} {better} by more than {estimates.margin_in_words}."]
        if (lead := estimates.measured[unbeaten].min() - estimates.measured[chosen]) > estimates.scale.margin:
            sentences.append(f"So far it leads by about {state.settings.amount(lead * estimates.unit)}.")
        if state.cheapest:
            sentences.append("It is the cheapest engine of which that is shown.")
    elif on_effort:
        sentences = [f"{name} is the winner: in {measure}, it is shown to be better than {listed(state, on_effort)}."]
    else:
        sentences = [f"{name} is the winner."]
    taken_out = [
        engine
        for engine, entrant in enumerate(state.entrants)
        if entrant.pruned == "withdrawn" and not entrant.past and engine not in state.compared
    ]
    for engines, one, many in (
        (slower, "is shown to take more time", "are shown to take more time"),
        (discarded, "is discarded more often", "are discarded more often"),
        (taken_out, "was taken out, and may be better", "were taken out, and may be better"),
    ):
        if engines:
            sentences.append(f"{listed(state, engines)} {one if len(engines) == 1 else many}.")
    return " ".join(sentences)


def coverage(estimates: Estimates) -> Coverage | None:
    state, extent = estimates.state, estimates.case.extent
    if not extent.segments:
        return None
    engines = sorted([estimates.leader, *state.compared]) if state.result else estimates.field
    first, last = [(date(1970, 1, 1) + timedelta(day)).isoformat() for day in extent.days] or (None, None)
    words, files, translators = round(extent.words), len(extent.files), len(extent.translators)
    measure = "time" if len(engines) == 1 else state.settings.measure_in_words
    sentence = f"This rests on {measure} for {listed(state, engines)}, in {_counted(words, 'word')}"
    if first:
        dates = f"on {first}" if first == last else f"from {first} to {last}"
        sentence += f" of {_counted(files, 'file')}, by {_counted(translators, 'translator')}, {dates}"
    left = "Left when the trial ended" if state.ended else "Still to come"
    sentence += f". {left}: {_counted(state.words_left, 'word')}." if state.words_left else "."
    return Coverage(
        measure="time" if measure == "time" else "distance",
        engines=[state.names[engine] for engine in engines],
        files=files,
        translators=translators,
        first_date=first,
        last_date=last,
        segments=extent.segments,
        words=words,
        words_left=state.words_left,
        sentence=sentence,
    )


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
