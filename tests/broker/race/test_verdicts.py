import pytest
from msgspec.structs import replace

from broker.race import Outcome, Race
from broker.race.outcomes import LEFT_OUT, UNCONFIRMED
from postedit.errors import InputError
from postedit.observations import NO_MT


def test_a_clear_loser_is_pruned_with_its_evidence(desk):
    trial = desk({"a": 0.1, "b": 0.1, "poor": 0.5})
    epoch = trial.race.epoch
    (pruning,) = trial.work(140).decisions
    assert (pruning.kind, pruning.arm) == ("worse", "poor")
    assert 0 < pruning.evidence.low < 0.4 < pruning.evidence.high
    assert f"it is worse than {pruning.rival}, by about 0." in pruning.sentence
    assert trial.race.surviving == ["a", "b"]
    assert trial.race.epoch > epoch


def test_winner_is_said_only_of_an_engine_shown_better(desk):
    assert desk({"a": 0.1, "b": 0.7}).finish().verdict == "winner"
    level = desk({"a": 0.1, "b": 0.1}).finish()
    assert level.verdict == "as_good_as_any"
    assert [arm.engine for arm in level.arms if not arm.pruned] == [level.recommended]
    assert level.words_needed is None


@pytest.mark.parametrize("cheap", ["a", "b"])
def test_the_cheapest_of_the_good_engines_is_recommended(desk, cheap):
    trial = desk({"a": 0.2, "b": 0.2}, prices={"a": 20, "b": 20, cheap: 5})
    standing = trial.work(500, {"a": "Gleich", "b": "Gleich"})
    assert standing.recommended == cheap
    assert "cheapest" in standing.sentence


def test_an_engine_that_is_discarded_more_often_is_pruned(desk):
    trial = desk({"a": 0.2, "b": 0.2})
    trial.discard_rates = {"a": 0.6, "b": 0.02}
    assert trial.finish().recommended == "b"
    assert trial.kinds()[0] == ("discarded", "a")


def test_a_race_on_time_follows_time_and_not_distance(desk):
    trial = desk({"a": 0.1, "b": 0.3}, measure="time")
    trial.seconds = {"a": 30, "b": 15}
    assert trial.finish().recommended == "b"


def test_the_no_mt_arm_shrinks_once_mt_is_shown_to_pay_and_stops_without_watching(desk):
    trial = desk({"a": 0.2}, no_mt_share=0.15)
    trial.seconds = {"a": 20, NO_MT: 30}
    standing = trial.finish()
    assert (standing.verdict, standing.mt_pays) == ("winner", True)
    assert 0 < standing.speed_gain.low < 0.5 < standing.speed_gain.high
    assert trial.draw().probabilities == {"a": 0.95, NO_MT: 0.05}
    epoch = trial.race.epoch
    trial.race.set_watching(False)
    assert trial.draw().probabilities == {"a": 1}
    assert trial.race.epoch > epoch


def test_mt_that_slows_translators_down_does_not_pay(desk):
    trial = desk({"a": 0.2}, no_mt_share=0.15)
    trial.seconds = {"a": 30, NO_MT: 20}
    assert trial.finish().verdict == "mt_does_not_pay"


def test_untimed_work_says_nothing_about_speed(desk):
    standing = desk({"a": 0.2}, no_mt_share=0.5).work(200)
    assert (standing.verdict, standing.speed_gain, standing.mt_pays) == ("not_enough_data", None, None)


def test_a_challenger_races_the_last_winner_and_must_show_anew_that_it_pays(desk):
    trial = desk({"old": 0.3, "poor": 0.7}, no_mt_share=0.15)
    trial.seconds, trial.distances["new"] = {"old": 20, "poor": 20, "new": 15, NO_MT: 40}, 0.1
    assert trial.finish().recommended == "old"
    trial.race.enter("new")
    assert (trial.race.surviving, trial.race.standing().verdict) == (["old", "new"], "not_enough_data")
    standing = trial.finish()
    assert (standing.recommended, standing.mt_pays) == ("new", True)
    assert [kind for kind, arm in trial.kinds() if arm == NO_MT] == ["mt_pays", "no_mt_resumed", "mt_pays"]


def test_an_engine_that_enters_midway_is_compared_only_on_text_that_it_could_have_had(desk):
    trial = desk({"a": 0.1, "b": 0.1})
    trial.work(100)
    trial.race.enter("late")
    trial.distances = {"a": 0.5, "b": 0.5, "late": 0.35}
    assert trial.finish().recommended == "late"


def test_an_engine_that_the_manager_puts_back_stays_and_can_overturn_the_verdict(desk):
    trial = desk({"a": 0.1, "b": 0.3})
    trial.finish()
    assert trial.race.overrule("b", pruned=False).kind == "restored"
    assert trial.work(100).verdict == "winner"
    assert trial.draw().probabilities == {"a": 0.5, "b": 0.5}
    trial.distances = {"a": 0.9, "b": 0.05}
    assert trial.work(400).recommended == "b"


def test_taking_out_the_winner_brings_back_those_it_beat_and_crowns_none_of_them(desk):
    trial = desk({"a": 0.1, "b": 0.4, "c": 0.4})
    trial.finish()
    trial.race.overrule("a", pruned=True)
    assert (trial.race.surviving, trial.race.standing().verdict) == (["b", "c"], "not_enough_data")
    trial.race.overrule("b", pruned=True)
    assert trial.race.standing().verdict == "not_enough_data"
    with pytest.raises(InputError, match="last engine"):
        trial.race.overrule("c", pruned=True)


def test_taking_out_a_level_rival_does_not_make_a_winner(desk):
    trial = desk({"a": 0.1, "b": 0.1})
    (rival,) = {"a", "b"} - {trial.finish().recommended}
    trial.race.overrule(rival, pruned=True)
    assert trial.work(20).verdict == "as_good_as_any"


def test_an_engine_gains_nothing_when_its_hard_segments_are_left_unconfirmed(desk):
    trial = desk({"a": 0.2, "patchy": 0.1})
    for _ in range(30):
        for draw in [trial.draw() for _ in range(20)]:
            put_off = draw.arm == "patchy" and trial.rng.random() < 0.3
            trial.open(draw, UNCONFIRMED if put_off else trial.outcome(draw.arm))
        assert trial.update() == []
    waiting = [opened for opened in trial.opened if opened.outcome == UNCONFIRMED]
    standing = trial.race.standing()
    assert (standing.unconfirmed, standing.recommended) == (len(waiting), None)
    for opened in waiting:
        trial.revise(opened, Outcome(0.9))
    trial.update()
    assert trial.race.chosen == "a"


def test_looking_again_adds_no_evidence(desk):
    trial = desk({"a": 0.2, "b": 0.2})
    before = trial.work(60)
    assert trial.update() == []
    assert trial.race.standing() == before


def test_segments_that_left_the_trial_count_for_nothing(desk):
    trial = desk({"a": 0.2, "b": 0.2})
    before = trial.work(60)
    for _ in range(30):
        trial.open(trial.draw(), LEFT_OUT)
    trial.update()
    assert replace(trial.race.standing(), periods=[]) == replace(before, periods=[])


def test_a_state_from_a_later_version_is_refused():
    with pytest.raises(InputError, match="newer version"):
        Race.loads(b"\x03" + Race().dumps()[1:])
