"""Changes the arms by the evidence, and records each decision with its reason. None outlives the evidence for it."""

import numpy as np

from broker.race import watch, wording
from broker.race.comparison import Comparison, Risk
from broker.race.estimates import Estimates
from broker.race.records import Decision, DecisionKind, Pruning
from broker.race.state import Entrant, State
from postedit.intervals import Interval, gain_in_words, gain_range
from postedit.observations import NO_MT

_RIVAL_SEGMENTS = 150
"""The watched rival changes no more often, since each change draws the unopened segments again."""
_SETTLED_SUSPICION = 1.5
"""Above this the rival stays, so that the watch can run its course."""


def decide(state: State, cause: str) -> Estimates:
    """Act on the evidence, and give the estimates afterwards. `cause` says what has changed it."""
    estimates, epoch = Estimates(state), state.epoch
    for step in (_review_verdict, _review_prunings, _prune_losers, _declare, _choose_rival, _judge_mt):
        step(estimates, cause)
        if state.epoch != epoch:
            estimates, epoch = Estimates(state), state.epoch
    return estimates


def has_changed(estimates: Estimates, is_revised: bool) -> bool:
    """Whether the recommended engine has got worse. If revisions undo the verdict, it was never that good."""
    if estimates.state.ended:
        return False
    if estimates.within_margin(estimates.leader, estimates.unbeaten()):
        return estimates.suspicion.highest > watch.ALARM
    return not is_revised and estimates.suspicion.now > watch.EARLY_ALARM


def raise_alarm(estimates: Estimates) -> None:
    """Withdraw the verdict, and bring back every engine of the field: any of them may now be the best."""
    state, name = estimates.state, estimates.state.names[estimates.leader]
    rival = None if state.rival is None else state.names[state.rival]
    sentence = (
        f"{name} is no longer recommended: it has fallen behind {rival or 'its rival'} since about segment "
        f"{estimates.suspicion.since + 1:,}. The race is open again, on the evidence since then."
    )
    state.record(Decision(name, "alarm", sentence, state.evidence.segments, rival))
    state.last_alarm, state.history = state.opened, []
    state.forget_seed()
    reopen(state)
    for engine in estimates.field:
        if (entrant := state.entrants[engine]).pruned:
            put_back(state, entrant, f"{entrant.name} is back, because the race is open again.")


def reopen(state: State) -> None:
    state.result = state.chosen = state.rival = None
    state.compared = []
    state.epoch += 1


def put_back(state: State, entrant: Entrant, sentence: str) -> Decision:
    entrant.pruned, entrant.beaten_by, entrant.past = None, None, False
    return state.record(Decision(entrant.name, "restored", sentence, state.evidence.segments))


def _review_verdict(estimates: Estimates, cause: str) -> None:
    state, chosen = estimates.state, estimates.state.chosen
    if chosen is None:
        return
    if chosen in estimates.slower:
        reason = f"it is shown to be slower than {state.names[estimates.slower[chosen]]}"
    elif chosen in estimates.discarded:
        reason = f"it is discarded more often than {state.names[estimates.discarded[chosen]]}"
    elif rivals := [rival for rival in estimates.unbeaten() if not estimates.within_margin(chosen, [rival])]:
        reason = f"it is not shown to be within {estimates.margin_in_words} of {wording.listed(state, rivals)}"
    else:
        return
    name = state.names[chosen]
    state.record(
        Decision(name, "reopened", f"{name} is no longer recommended: {cause}, {reason}.", state.evidence.segments)
    )
    reopen(state)


def _review_prunings(estimates: Estimates, cause: str) -> None:
    """Bring back each engine that is not shown to have lost, if it could stand in the leader's way."""
    state, leader = estimates.state, estimates.leader
    for engine in estimates.contenders if state.chosen is None else ():
        entrant = state.entrants[engine]
        if entrant.pruned and not (leader in estimates.contenders and estimates.within_margin(leader, [engine])):
            reason = "the race is open" if entrant.pruned == "set_aside" else f"{cause}, it is not shown to have lost"
            put_back(state, entrant, f"{entrant.name} is back: {reason}.")


def _prune_losers(estimates: Estimates, _cause: str) -> None:
    state, case = estimates.state, estimates.case
    for engine in estimates.surviving if state.chosen is None else ():
        if state.entrants[engine].kept or len(state.surviving()) == 1:
            continue
        if (rival := estimates.slower.get(engine)) is not None:
            gap = estimates.time_over(engine + 1, rival + 1)
            by = f", by about {gap.estimate:.0%} ({gain_range(gap)})" if gap else ""
            _prune(state, engine, "slower", rival, f"it is slower than {state.names[rival]}{by}", gap)
        elif (rival := estimates.discarded.get(engine)) is not None:
            gap = _gap(case.discards, engine, rival, state.risks.discards, 1)
            reason = f"translators discard about {gap.estimate * 100:.0f} more of every 100 proposals from it"
            _prune(state, engine, "discarded", rival, f"{reason} than from {state.names[rival]}", gap)
        elif (rival := estimates.worse.get(engine)) is not None and not estimates.seems_slower[rival, engine]:
            gap = _gap(case.effort, engine, rival, state.risks.effort, estimates.unit)
            reason = f"it is worse than {state.names[rival]}, by about {state.settings.amount(gap.estimate)}"
            _prune(state, engine, "worse", rival, reason, gap)


def _gap(comparison: Comparison, loser: int, rival: int, risk: Risk, unit: float) -> Interval:
    low = -comparison.upper[rival, loser]
    high = np.clip(comparison.bound(risk)[loser, rival], low, max(low, 1))
    estimate = np.clip(np.nan_to_num(comparison.means()[loser, rival]), low, high)
    return Interval(*(float(value * unit) for value in (estimate, low, high)))


def _declare(estimates: Estimates, _cause: str) -> None:
    """Recommend an engine that is shown to be good enough, or say that it has since won outright."""
    state, undecided = estimates.state, estimates.state.chosen is None
    if undecided:
        _choose(estimates)
    if (chosen := state.chosen) is None:
        return
    before, state.result = state.result, "as_good_as_any" if estimates.unbeaten() else "winner"
    if state.result != before:
        name, sentence = state.names[chosen], wording.verdict(estimates, chosen)
        state.decisions.append(
            Decision(name, state.result, sentence, state.evidence.segments, None, estimates.behind[chosen])
        )
    if undecided:
        state.epoch += 1
        for engine in estimates.surviving:
            if engine != chosen and not state.entrants[engine].kept:
                margin = estimates.margin_in_words
                reason = f"the race is over, and it is not better than {state.names[chosen]} by more than {margin}"
                _prune(state, engine, "set_aside", chosen, reason, estimates.behind[engine])


def _choose(estimates: Estimates) -> None:
    state, surviving = estimates.state, estimates.surviving
    good_enough = [
        engine
        for engine in surviving
        if engine in estimates.contenders
        and estimates.within_margin(engine, estimates.contenders)
        and not estimates.seems_slower[engine, surviving].any()
    ]
    if len(estimates.field) < 2 or not good_enough:
        return
    state.chosen = min(good_enough, key=lambda engine: (state.entrants[engine].price, estimates.effects[engine]))
    state.cheapest = len({state.entrants[engine].price for engine in good_enough}) > 1
    state.compared = [engine for engine in estimates.field if engine != state.chosen]


def _choose_rival(estimates: Estimates, _cause: str) -> None:
    """Watch the rival that may be faster, or else the one that may be better on the whole job, or else the nearest."""
    state, chosen, rival = estimates.state, estimates.leader, None
    # One that lost on time or discards will do, unless it needs fewer edits: that would look like a change at once.
    rivals = [engine for engine in estimates.sound if engine != chosen] or [
        engine
        for engine in estimates.field
        if engine != chosen and (engine == state.rival or estimates.measured[engine] > estimates.measured[chosen])
    ]
    if state.result and state.watching and rivals:
        recent = state.opened < state.rival_since + _RIVAL_SEGMENTS
        if state.rival in rivals and (recent or estimates.suspicion.now > _SETTLED_SUSPICION):
            return
        doubts = estimates.doubts if sum(estimates.doubts.values()) > state.settings.risk else {}
        # Shrunk, so that a few lucky segments do not make a rival the nearest.
        effects, _ = estimates.case.effort.effects(estimates.scale, np.ones_like(estimates.running))
        rival = min(
            rivals,
            key=lambda e: (not estimates.seems_slower[chosen, e], -doubts.get(e, 0), effects[e]),
        )
        state.rival_since = state.opened
    if rival != state.rival:
        state.rival = rival
        state.epoch += 1


def _judge_mt(estimates: Estimates, cause: str) -> None:
    state, leader, share = estimates.state, estimates.leader, estimates.state.no_mt_share
    if not state.settings.no_mt_share:
        return
    name, gain = state.names[leader], estimates.speed_gain(leader)

    def pays(engine: int | None) -> bool:
        return engine is not None and (gain := estimates.speed_gain(engine)) is not None and gain.low > 0

    def useless(engine: int) -> bool:
        return (gain := estimates.speed_gain(engine)) is not None and gain.high < state.settings.time_margin

    earlier, found = state.paying_engine, None
    if pays(leader):
        found, state.paying_engine = True, leader
    elif state.mt_pays and not state.result and earlier in estimates.surviving and pays(earlier):
        found = True
    elif all(map(useless, [leader] if state.result else estimates.surviving)):
        found = False
    if found == state.mt_pays:
        return

    def note(kind: DecisionKind, sentence: str) -> None:
        state.decisions.append(Decision(NO_MT, kind, sentence, state.evidence.segments, name, gain))

    gives = f"{name} gives {gain_in_words(gain, state.settings.risk)}" if gain else f"{name}'s gain is not yet known"
    if state.mt_pays and earlier != leader and (found or pays(earlier)):
        note("no_mt_resumed", f"More segments go without MT again, because MT is not yet shown to pay with {name}.")
    elif state.mt_pays is not None:
        # With no figure, since this is repeated beside later ones.
        was, now = ("pays", "is not shown to save") if state.mt_pays else ("does not pay", "may well save")
        note("reopened", f"The verdict that MT {was} is withdrawn: {cause}, {name} {now} time.")
    state.mt_pays = found
    if found:
        then = "Fewer segments now go without MT." if state.no_mt_share else "Every segment now gets MT."
        note("mt_pays", f"MT pays: {gives}. {then}" if state.no_mt_share < share else f"MT pays: {gives}.")
    else:
        state.paying_engine = None
        if found is False:
            note("mt_does_not_pay", f"MT does not pay: even {gives}.")
    if state.no_mt_share != share:
        state.epoch += 1


def _prune(state: State, engine: int, kind: Pruning, rival: int, reason: str, evidence: Interval | None) -> None:
    entrant, segments = state.entrants[engine], state.evidence.segments
    entrant.pruned, entrant.beaten_by = kind, state.names[rival]
    sentence = f"{entrant.name} was {'set aside' if kind == 'set_aside' else 'pruned'} after {segments:,} segments"
    state.record(Decision(entrant.name, kind, f"{sentence}: {reason}.", segments, entrant.beaten_by, evidence))
    # The features measure disagreement among the survivors, so what they mean has just shifted.
    for evidence_version in state.versions:
        evidence_version.distance_model.fade(0.5)
