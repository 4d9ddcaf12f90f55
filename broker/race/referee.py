"""Changes the arms, by the evidence or at the manager's word, and records each decision with its reason."""

from collections.abc import Iterator

import numpy as np

from broker.race.comparison import Comparison
from broker.race.evidence import bound_risks
from broker.race.outlook import Outlook
from broker.race.records import MAX_ENGINES, Decision, Pruning
from broker.race.state import Entrant, State
from postedit.errors import InputError
from postedit.intervals import Interval
from postedit.observations import NO_MT


def enter(state: State, name: str, price: float) -> None:
    if name == NO_MT:
        raise InputError("An engine needs a name.")
    if len(state.entrants) == MAX_ENGINES:
        raise InputError(f"A race takes at most {MAX_ENGINES} engines. Start a new trial.")
    if state.result:
        for entrant in state.entrants:
            entrant.past = entrant.pruned is not None
    state.entrants.append(Entrant(name, price))
    state.settled.widen()
    state.evidence.widen()
    _reopen(state)


def withdraw(state: State, engine: int) -> Decision:
    """The engines that it had beaten come back, since one of them may be the best of the rest."""
    entrant = state.entrants[engine]
    verdict_stands = state.chosen not in (None, engine)
    beaten = [other for other in state.entrants if other.beaten_by == entrant.name and not verdict_stands]
    if state.surviving() == [engine] and not beaten:
        raise InputError(f"{entrant.name} is the last engine in the race. Add another first, or end the trial.")
    entrant.pruned, entrant.beaten_by, entrant.kept = "withdrawn", None, False
    decision = Decision(entrant.name, "withdrawn", f"The manager took {entrant.name} out.", state.evidence.segments)
    _record(state, decision)
    for other in beaten:
        _put_back(state, other, f"{other.name} is back, because it had lost to {entrant.name}, which was taken out.")
    if beaten or engine == state.chosen:
        _reopen(state)
    return decision


def restore(state: State, engine: int) -> Decision:
    entrant = state.entrants[engine]
    covered_by_verdict = state.result and not entrant.past and entrant.pruned in (None, "worse", "set_aside")
    entrant.kept = True
    sentence = f"The manager put {entrant.name} back. It stays until the manager takes it out."
    decision = _put_back(state, entrant, sentence)
    if not covered_by_verdict:
        _reopen(state)
    return decision


def decide(state: State) -> Outlook:
    """Act on the evidence, and give the outlook afterwards."""
    outlook, epoch, upper = Outlook(state), state.epoch, state.evidence.effort.upper
    # After a verdict, evidence still comes from work that was under way, and from engines that the manager kept.
    if state.chosen is not None and _shown_poor(outlook, state.chosen):
        _reopen(state)
        outlook = Outlook(state)
    elif state.unbeaten and state.chosen is not None and upper[state.chosen, state.unbeaten].max() < 0:
        _declare(outlook, state.chosen)
    if not state.result:
        _prune_losers(outlook)
        _finish(outlook if state.epoch == epoch else Outlook(state))
    if state.epoch != epoch or state.result:
        outlook = Outlook(state)
    if state.settings.no_mt_share:
        _judge_mt(outlook)
    return outlook


def gain_in_words(gain: Interval) -> str:
    return f"{gain.estimate:+.0%} words an hour against no MT ({gain_range(gain)})"


def gain_range(gain: Interval) -> str:
    """A ratio's upper bound can be absurd while its lower one is already useful."""
    return f"at least {gain.low:+.0%}" if gain.high > 3 else f"{gain.low:+.0%} to {gain.high:+.0%}"


def _prune_losers(outlook: Outlook) -> None:
    state, evidence = outlook.state, outlook.state.evidence
    effort_risk, discard_risk = bound_risks(state.settings, state.field_size)
    for loser, rival in _beaten(state, evidence.effort):
        gap = _gap(evidence.effort, loser, rival, effort_risk, outlook.unit)
        reason = f"it is worse than {state.entrants[rival].name}, by about {state.settings.amount(gap.estimate)}"
        _prune(state, loser, "worse", rival, reason, gap)
    for loser, rival in _beaten(state, evidence.discards):
        gap = _gap(evidence.discards, loser, rival, discard_risk, 1)
        reason = f"translators discard about {gap.estimate * 100:.0f} more of every 100 proposals from it"
        _prune(state, loser, "discarded", rival, f"{reason} than from {state.entrants[rival].name}", gap)


def _beaten(state: State, comparison: Comparison) -> Iterator[tuple[int, int]]:
    """Engines that are shown worse than a surviving rival. Each is to be pruned before the next is asked for."""
    for loser in np.flatnonzero((comparison.upper < 0).any(0)).tolist():
        surviving = state.surviving()
        rival = surviving[comparison.upper[surviving, loser].argmin()]
        if loser in surviving and not state.entrants[loser].kept and comparison.upper[rival, loser] < 0:
            yield loser, rival


def _gap(comparison: Comparison, loser: int, rival: int, risk: float, unit: float) -> Interval:
    low = -comparison.upper[rival, loser]
    high = np.clip(comparison.bound(risk)[loser, rival], low, max(low, 1))
    estimate = np.clip(comparison.differences[loser, rival] / comparison.precision[loser, rival], low, high)
    return Interval(*(float(value * unit) for value in (estimate, low, high)))


def _finish(outlook: Outlook) -> None:
    state, surviving, upper = outlook.state, outlook.surviving, outlook.state.evidence.effort.upper
    if sum(not entrant.past and entrant.pruned != "withdrawn" for entrant in state.entrants) < 2:
        return
    among = upper[surviving][:, surviving]
    np.fill_diagonal(among, -np.inf)
    shortfall = dict(zip(surviving, among.max(1).tolist(), strict=True))
    good_enough = [e for e in surviving if shortfall[e] < outlook.scale.margin and not _shown_poor(outlook, e)]
    if not good_enough:
        return
    chosen = min(good_enough, key=lambda engine: (state.entrants[engine].price, outlook.effects[engine]))
    _declare(outlook, chosen, cheapest=len({state.entrants[engine].price for engine in good_enough}) > 1)
    name = state.entrants[chosen].name
    for engine in surviving:
        if engine != chosen and not state.entrants[engine].kept:
            reason = f"the race is over, and it is not better than {name} by more than {outlook.margin_in_words}"
            _prune(state, engine, "set_aside", chosen, reason, outlook.behind[engine])


def _shown_poor(outlook: Outlook, engine: int) -> bool:
    return bool(outlook.state.evidence.effort.upper[outlook.surviving, engine].min() < -outlook.scale.margin)


def _declare(outlook: Outlook, chosen: int, cheapest: bool = False) -> None:
    state, name = outlook.state, outlook.state.entrants[chosen].name
    upper = state.evidence.effort.upper[chosen]
    state.unbeaten = [rival for rival in state.contenders() if rival != chosen and upper[rival] >= 0]
    if not state.unbeaten:
        state.result, sentence = "winner", f"{name} is the winner: it is shown to be better than its rivals."
    else:
        state.result = "as_good_as_any"
        sentence = f"{name} is as good as any: no rival is better by more than {outlook.margin_in_words}."
        if (lead := (outlook.estimates[state.unbeaten].min() - outlook.estimates[chosen])) > outlook.scale.margin:
            sentence += f" So far it leads by about {state.settings.amount(lead * outlook.unit)}."
        if cheapest:
            sentence += " It is the cheapest engine of which that is shown."
    state.chosen = chosen
    state.decisions.append(
        Decision(name, state.result, sentence, state.evidence.segments, None, outlook.behind[chosen])
    )


def _judge_mt(outlook: Outlook) -> None:
    state, leader, segments = outlook.state, outlook.leader, outlook.state.evidence.segments
    name, gain = state.entrants[leader].name, outlook.speed_gain(leader)
    if gain and gain.low > 0 and state.mt_pays is not False:
        if not state.mt_pays:
            sentence = f"MT pays: {name} gives {gain_in_words(gain)}. Every segment now gets MT."
            _record(state, Decision(NO_MT, "mt_pays", sentence, segments, name, gain))
        state.mt_pays, state.paying_engine = True, leader
    elif state.mt_pays:
        if state.paying_engine != leader and (state.result or state.paying_engine not in outlook.surviving):
            sentence = f"Some segments go without MT again, because MT is not yet shown to pay with {name}."
            _record(state, Decision(NO_MT, "no_mt_resumed", sentence, segments, name, gain))
            state.mt_pays = state.paying_engine = None
    elif gain and state.mt_pays is None:
        gains = [gain] if state.result else map(outlook.speed_gain, outlook.surviving)
        if all(each and each.high < state.settings.time_margin for each in gains):
            sentence = f"MT does not pay: even {name} gives {gain_in_words(gain)}. Consider ending the trial."
            state.decisions.append(Decision(NO_MT, "mt_does_not_pay", sentence, segments, name, gain))
            state.mt_pays = False


def _prune(state: State, engine: int, kind: Pruning, rival: int, reason: str, evidence: Interval) -> None:
    entrant, segments = state.entrants[engine], state.evidence.segments
    entrant.pruned, entrant.beaten_by = kind, state.entrants[rival].name
    sentence = f"{entrant.name} was {'set aside' if kind == 'set_aside' else 'pruned'} after {segments:,} segments"
    _record(state, Decision(entrant.name, kind, f"{sentence}: {reason}.", segments, entrant.beaten_by, evidence))
    # The features measure disagreement among the survivors, so what they mean has just shifted.
    for model in (state.settled.distance_model, state.evidence.distance_model):
        model.fade(0.5)


def _put_back(state: State, entrant: Entrant, sentence: str) -> Decision:
    entrant.pruned, entrant.beaten_by, entrant.past = None, None, False
    decision = Decision(entrant.name, "restored", sentence, state.evidence.segments)
    _record(state, decision)
    return decision


def _record(state: State, decision: Decision) -> None:
    """For a decision that changes the arms."""
    state.decisions.append(decision)
    state.epoch += 1


def _reopen(state: State) -> None:
    """The field has changed, and with it the question and each bound's share of the risk."""
    for entrant in state.entrants:
        if entrant.pruned == "set_aside" and not entrant.past:
            _put_back(state, entrant, f"{entrant.name} is back, because the race is open again.")
    state.result = state.chosen = None
    state.mt_pays = state.mt_pays or None
    state.epoch += 1
    effort_risk, discard_risk = bound_risks(state.settings, state.field_size)
    for evidence in (state.settled, state.evidence):
        evidence.effort.upper = evidence.effort.bound(effort_risk)
        evidence.discards.upper = evidence.discards.bound(discard_risk)
