"""A race's state as people read it. Sentence, verdict and figures all come from the evidence as it stands."""

from broker.race import planning, wording
from broker.race.estimates import Estimates
from broker.race.records import ArmStanding, Moment, Standing, Verdict
from broker.race.state import State
from postedit.intervals import gain_in_words

_MOMENTS_PER_DOUBLING = 12
_MAX_MOMENTS = 120
_MANY_FILES = 20
"""So many speak for a trial's work, however much more of it is waiting."""
_PRACTICE_SEGMENTS = 500
"""For each translator. Before that, MT may fail to pay only because post-editing is new to them."""
_MANY_PUT_OFF, _MANY_PUT_OFF_SHARE = 10, 0.05


def standing(estimates: Estimates) -> Standing:
    state, evidence, leader = estimates.state, estimates.state.evidence, estimates.leader
    name, gain = state.names[leader], estimates.speed_gain(leader)
    # A new leader does not inherit what was shown of the one before.
    mt_pays = None if state.mt_pays and state.paying_engine != leader else state.mt_pays
    put_off = evidence.unconfirmed - evidence.scrolled
    many_put_off = put_off >= max(_MANY_PUT_OFF, _MANY_PUT_OFF_SHARE * evidence.segments)
    # The engine that looks best on the confirmed segments may be the one whose bad proposals are waiting.
    has_leader = bool(state.result or mt_pays is False or len(estimates.surviving) == 1 or not many_put_off)
    if not has_leader:
        gain = mt_pays = None
    gives = f"gives {gain_in_words(gain, state.settings.risk)}" if gain else ""
    is_over = mt_pays is False or state.ended
    words_needed = None if is_over else planning.engine_words(estimates) or planning.mt_words(estimates)
    change = _change(state)
    turns = [decision.kind for decision in state.decisions if decision.kind in ("alarm", "winner", "as_good_as_any")]

    verdict: Verdict
    if mt_pays is False:
        verdict, sentences = "mt_does_not_pay", [f"MT does not pay: even {name} {gives}."]
    elif state.result:
        verdict, sentences = state.result, [wording.verdict(estimates, leader)]
        if mt_pays:
            sentences.append(f"{name} {gives}.")
        elif state.no_mt_share:
            sentences.append(f"Whether {name} is faster than no MT is not {'' if state.ended else 'yet '}known.")
    elif mt_pays and len(estimates.field) == 1:
        verdict, sentences = "winner", [f"MT pays: {name} {gives}.", *wording.taken_out(state)]
    else:
        verdict, sentences = (
            "not_enough_data",
            ["The trial ended without a verdict." if state.ended else "Not enough data yet.", *filter(None, [change])],
        )
        if many_put_off:
            sentences.append(f"{put_off:,} segments were opened but not confirmed, which holds up a verdict.")
        elif words_needed:
            sentences.append(f"A verdict is likely to need about {words_needed:,} more words.")
        if mt_pays:
            sentences.append(f"MT is already shown to pay: {name} {gives}.")
    caveat = _caveat(estimates, mt_pays) if verdict != "not_enough_data" or mt_pays else None
    if caveat:
        sentences.append(f"This is provisional: {caveat}.")
    elif mt_pays is False and not state.ended:
        sentences.append("Consider ending the trial.")

    return Standing(
        verdict=verdict,
        sentence=" ".join(sentences),
        recommended=name if has_leader and (state.result or estimates.case.shown[leader + 1]) else None,
        mt_pays=mt_pays,
        speed_gain=gain,
        words_needed=words_needed,
        segments=evidence.segments,
        words=round(evidence.words),
        unconfirmed=evidence.unconfirmed,
        arms=[*state.retired, *arms(estimates)],
        decisions=list(state.decisions),
        history=list(state.history),
        provisional=caveat is not None,
        coverage=wording.coverage(estimates),
        change=change,
        alarm=turns[-1:] == ["alarm"],
        watching=state.watching and (state.rival is not None or bool(state.mt_pays)),
        no_mt_share=state.no_mt_share,
        scrolled=evidence.scrolled,
        periods=evidence.by_period.periods(state.names, state.opened, estimates.unit, state.settings.risk),
    )


def note_history(estimates: Estimates, decided: bool) -> None:
    """Keep a moment now and then, and at each decision. Old ones are thinned, so the list stays short."""
    state, segments = estimates.state, estimates.state.evidence.segments
    last = state.history[-1].segments if state.history else 0
    if not decided and (state.result or segments < last + max(5, last * (2 ** (1 / _MOMENTS_PER_DOUBLING) - 1))):
        return
    if not segments:
        return
    just_out = {decision.arm for decision in state.decisions if decision.segments == segments}
    behind = {
        entrant.name: interval
        for entrant, interval in zip(state.entrants, estimates.behind, strict=True)
        if not entrant.pruned or entrant.name in just_out
    }
    history = [moment for moment in state.history if moment.segments < segments]
    state.history = [*(history[::2] if len(history) >= _MAX_MOMENTS else history), Moment(segments, behind)]


def arms(estimates: Estimates) -> list[ArmStanding]:
    state, shown = estimates.state, estimates.case.shown[1:]
    mean = 1.0 if state.settings.measure == "time" else estimates.case.distance.value
    levels = mean + (estimates.measured - shown @ estimates.measured / max(shown.sum(), 1)) * estimates.unit
    return [
        ArmStanding(
            engine=entrant.name,
            price=entrant.price,
            pruned=entrant.pruned is not None,
            segments=int(state.evidence.shown[engine + 1]),
            share=float(estimates.shares[engine] * (1 - state.no_mt_share)),
            estimate=max(float(levels[engine]), 0.0) if shown[engine] else None,
            behind=estimates.behind[engine],
            speed_gain=estimates.speed_gain(engine),
            extra_time=estimates.extra_time(engine),
            watched=engine == state.rival and entrant.pruned is not None,
        )
        for engine, entrant in enumerate(state.entrants)
    ]


def _caveat(estimates: Estimates, mt_pays: bool | None) -> str | None:
    """Why the verdict may not hold for the whole job, if it may not."""
    state, extent = estimates.state, estimates.case.extent
    seen = extent.words / max(state.evidence.words + state.words_left, 1)
    if seen <= 0.5 and len(extent.files) < _MANY_FILES:
        return f"it rests on {max(seen, 0.01):.0%} of the work"
    if mt_pays is False:
        unpractised = extent.segments < _PRACTICE_SEGMENTS * len(extent.translators)
        return "translators may get faster with practice" if unpractised and state.words_left else None
    if state.result and sum((doubts := estimates.doubts).values()) > state.settings.risk:
        rival = state.names[max(doubts, key=doubts.__getitem__)]
        return f"engines differ from file to file, and over all the work {rival} may yet be better"
    return None


def _change(state: State) -> str | None:
    withdrawals = [decision for decision in state.decisions if decision.kind in ("reopened", "alarm")]
    if not withdrawals:
        return None
    segments = withdrawals[-1].segments
    last_of_each = {decision.arm: decision.sentence for decision in withdrawals if decision.segments == segments}
    return " ".join(last_of_each.values())
