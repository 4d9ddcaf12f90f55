from hypothesis import given
from hypothesis import strategies as st

from postedit.earnings import Calendar, earnings
from postedit.events import Close, Open
from postedit.versions import history

VISITS = st.lists(
    st.tuples(st.integers(1, 2), st.integers(1, 200_000), st.sampled_from([None, "a", "b"]), st.booleans()), max_size=8
)


def earned(by_person, late=()):
    everything = [event for own in by_person.values() for event in own]
    calendar = Calendar(0, {}, {event.id: 10**9 for event in everything})
    return earnings(by_person, history(everything, late), late, calendar, 10, 120_000)


@given(VISITS, st.randoms())
def test_all_time_and_the_first_confirmation_count_in_any_order(visits, random):
    by_person, versions = {}, [""]
    for at, (person, ms, text, confirmed) in enumerate(visits):
        header = {"device": "d", "run": f"r{at}", "segment": 1, "at": at}
        close = Close(**header, seq=2, ms=ms, text=text, confirmed=confirmed, base=random.choice(versions))
        by_person.setdefault(person, []).extend([Open(**header, seq=1, ms=0), close])
        versions += [close.id] if text else []
    found = earned(by_person)
    assert found == earned({person: random.sample(own, len(own)) for person, own in reversed(by_person.items())})
    for person, earning in found.items():
        own = [(at, ms, confirmed) for at, (who, ms, _, confirmed) in enumerate(visits) if who == person]
        assert earning.stretches == [(at, min(ms, 120_000)) for at, ms, _ in own]
        assert earning.confirmed_at == next((at for at, _, confirmed in own if confirmed), None)


def test_a_bulk_edit_earns_nothing_and_costs_the_next_translator_nothing():
    header = {"device": "d", "segment": 1, "at": 1}
    bulk = Close(**header, run="a", seq=1, text="replaced", confirmed=True, bulk=True)
    visit = [
        Open(**header, run="b", seq=1, ms=0),
        Close(**header, run="b", seq=2, ms=9, text="mine", confirmed=True, base=bulk.id),
    ]
    found = earned({1: [bulk], 2: visit})
    assert (list(found), found[2].inherited) == ([2], False)
