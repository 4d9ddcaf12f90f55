"""Verdicts and what they rest on, in words."""

from collections.abc import Container, Sequence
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
    slower, discarded = _lost_only(estimates, estimates.slower), _lost_only(estimates, estimates.discarded)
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
    sentences += _said_of(state, slower, "is shown to take more time", "are shown to take more time")
    sentences += _said_of(state, discarded, "is discarded more often", "are discarded more often")
    return " ".join(sentences + taken_out(state))


def taken_out(state: State) -> list[str]:
    """A sentence on the engines that the manager has kept a verdict from speaking of, if there are any."""
    engines = [
        engine
        for engine, entrant in enumerate(state.entrants)
        if entrant.pruned == "withdrawn" and not entrant.past and engine not in state.compared
    ]
    return _said_of(state, engines, "was taken out, and may be better", "were taken out, and may be better")


def coverage(estimates: Estimates) -> Coverage | None:
    state, extent = estimates.state, estimates.case.extent
    if not extent.segments:
        return None
    engines = sorted([estimates.leader, *state.compared]) if state.result else estimates.field
    first, last = [(date(1970, 1, 1) + timedelta(day)).isoformat() for day in extent.days] or (None, None)
    words, files, translators = round(extent.words), len(extent.files), len(extent.translators)
    slower = _lost_only(estimates, estimates.slower)
    measure = "time" if len(engines) - len(slower) == 1 else state.settings.measure_in_words
    measures = f"{measure} and time" if slower and measure != "time" else measure
    sentence = f"This rests on {measures} for {listed(state, engines)}, in {_counted(words, 'word')}"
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


def _lost_only(estimates: Estimates, losers: Container[int]) -> list[int]:
    """Those of the verdict's rivals that are among these losers, and have not lost on the race's own measure."""
    return [rival for rival in estimates.state.compared if rival in losers and rival not in estimates.worse]


def _said_of(state: State, engines: Sequence[int], one: str, many: str) -> list[str]:
    return [f"{listed(state, engines)} {one if len(engines) == 1 else many}."] if engines else []


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
