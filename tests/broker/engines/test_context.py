"""Context on its way to the services, and the glossaries that are kept there."""

import pytest

from broker.batches import estimated_cost
from broker.engines import adapter
from broker.engines.base import Engine, Limits, Result, Setting
from broker.spec import EngineSpec
from postedit.context import Edition, Ingredients, Match, Passage, SegmentContext, TermInUse
from postedit.errors import InputError
from postedit.tags import coded

parse = EngineSpec.parse
RELEASED = {
    "deepl": "d0f58abaae92",
    "google": "93287f19fd1b",
    "azure": "038da8071efc",
    "amazon,region=eu-west-1": "1ef022ecb725",
    "modernmt": "31f636580e74",
    "openai,model=m": "f60857f62f9c",
    "anthropic,model=m": "7b3635bd5ae4",
    "http,url=http://localhost": "a78362968c18",
    "apertium": "a82067e90ff8",
    "apy,url=http://localhost": "2aca69d9a086",
    "ctranslate2,model=m": "2f4bd779d6a7",
    "libretranslate,url=http://localhost": "fdfaa946811e",
    "file": "fc913ad547ab",
}
WHOLE = SegmentContext(
    (TermInUse("pump", "pumps", ("Pumpe",), ("Pump",), "Not the shoe"),),
    (Match(70, "Two valves", "Zwei Ventile"), Match(50, "Ten valves", "Zehn Ventile")),
    ("First.", "Second."),
    ("Fourth.", "Fifth."),
    "A caption",
    "Use Sie.",
    max_chars=30,
    edition=Edition("acme", "1"),
)


def with_terms(source, owner="acme", version="1", **targets):
    terms = tuple(TermInUse(term, term, (target,)) for term, target in targets.items())
    return Passage(source, SegmentContext(terms, edition=Edition(owner, version)))


@pytest.fixture(params=["deepl", "amazon"])
def keeper(request, stand_in):
    """A service that keeps glossaries."""
    return stand_in(request.param)


def kept(service):
    return list(service.account.glossaries.values())


def test_engines_stored_before_context_keep_their_identity():
    assert {spec: parse(spec).fingerprint[:12] for spec in RELEASED} == RELEASED


def test_context_is_part_of_an_engines_identity_unless_it_is_off():
    bare = parse("openai,model=m")
    assert bare.changed("terms=no,matches=0,neighbours=0,notes=no,length_limit=no").fingerprint == bare.fingerprint
    changes = ["terms=yes", "matches=1", "matches=2", "neighbours=1", "notes=yes", "notes=yes,length_limit=no"]
    assert len({bare.fingerprint, *(bare.changed(change).fingerprint for change in changes)}) == len(changes) + 1
    assert bare.changed("notes=yes").ingredients == Ingredients(notes=True, client_instructions=True, length_limit=True)


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ("google,terms=yes", "cannot use terms. The kinds that can are amazon, anthropic, azure, deepl, http, openai"),
        ("deepl,matches=2", "cannot use matches"),
        ("apertium,notes=yes", "cannot use notes"),
        ("deepl,terms=yes,glossary=ours", "either terms or glossary"),
        ("amazon,region=eu-west-1,terms=yes,terminology=ours", "either terms or terminology"),
        ("openai,model=m,matches=11", "from 0 to 10"),
    ],
)
def test_a_kind_refuses_what_it_cannot_use(spec, said):
    with pytest.raises(InputError, match=said):
        parse(spec)


def test_a_vendors_engine_gets_what_it_asks_for_and_no_more(stand_in, ask):
    service = stand_in()
    for settings in ("", ",matches=1,neighbours=1", ",terms=yes,notes=yes"):
        ask(service.spec(settings), Passage("Two pumps", WHOLE))
    term = {"source": "pump", "written": "pumps", "targets": ["Pumpe"], "forbidden": ["Pump"], "note": "Not the shoe"}
    match = {"percent": 70, "source": "Two valves", "target": "Zwei Ventile"}
    assert [call.body["segments"][0].get("context") for call in service.calls] == [
        None,
        {"matches": [match], "before": ["Second."], "after": ["Fourth."]},
        {"terms": [term], "note": "A caption", "instructions": "Use Sie.", "max_chars": 30},
    ]


def test_one_source_in_two_contexts_is_two_texts(stand_in, ask):
    service, passages = (
        stand_in("deepl"),
        [Passage("Open", SegmentContext(note=note)) for note in ("Verb", "State", "")],
    )
    ask(service.spec(",notes=yes"), *passages, "Close")
    sent = {call.body.get("context"): call.body["text"] for call in service.calls}
    assert sent == {"Verb": ["Open"], "State": ["Open"], None: ["Open", "Close"]}


@pytest.mark.parametrize(("kind", "billed"), [("http", 13), ("deepl", 4)])
def test_context_counts_as_sent_and_costs_where_it_is_billed(stand_in, ask, kind, billed):
    spec, passage = stand_in(kind).spec(",notes=yes,price=1000000"), Passage("Open", SegmentContext(note="A command"))
    ask(spec, passage)
    assert (ask.usage[0].characters, ask.usage[0].cost, estimated_cost(parse(spec), [passage])) == (13, billed, billed)


def test_a_cap_sets_aside_enough_for_a_chat_models_context(stand_in, ask):
    service = stand_in("openai")
    spec = service.spec(",terms=yes,matches=3,neighbours=2,notes=yes,input_price=1000000,output_price=0")
    costs, sizes = [], []
    for passage in (Passage("Two pumps"), Passage("Two pumps", WHOLE)):
        ask(spec, passage)
        costs.append(float(estimated_cost(parse(spec), [passage])))
        sizes.append(sum(len(message["content"].encode()) for message in service.calls[-1].body["messages"]))
    assert costs[1] - costs[0] == pytest.approx(sizes[1] - sizes[0], rel=0.02)  # a token for each byte


def test_a_kept_glossary_holds_the_terms_met_so_far_and_goes_at_the_end(keeper, ask, fan_out):
    def translated(passage):
        return ask(keeper.spec(",terms=yes"), passage)[0].text

    assert (translated("no term"), kept(keeper)) == ("NO TERM", [])
    assert translated(with_terms("a pump", pump="Pumpe")) == "A PUMPE"
    assert translated(with_terms("a valve", valve='Ventil, "neu"\t\x01x')) == 'A VENTIL, "NEU" X'
    made = len(keeper.account.calls)
    assert translated(with_terms("the pump", pump="Pumpe")) == "THE PUMPE"
    assert (len(keeper.account.calls), [set(it) for it in kept(keeper)]) == (made, [{"pump", "valve"}])
    fan_out.close()
    assert kept(keeper) == []


def test_a_changed_or_removed_term_is_never_applied_again(keeper, ask):
    ask(keeper.spec(",terms=yes"), with_terms("pump valve", pump="Pumpe", valve="Ventil"))
    [output] = ask(keeper.spec(",terms=yes"), with_terms("pump valve", version="2", pump="Förderer"))
    assert (output.text, kept(keeper)) == ("FÖRDERER VALVE", [{"pump": "Förderer"}])


@pytest.mark.parametrize("room", [100, 1])
def test_one_clients_terms_never_serve_another(keeper, ask, room):
    keeper.account.room = room
    ours, theirs = with_terms("pump valve", pump="Pumpe"), with_terms("pump valve", "rival", valve="Ventil")
    for _ in range(2):
        outputs = ask(keeper.spec(",terms=yes,concurrency=1"), ours, theirs)
        assert [output.text for output in outputs] == ["PUMPE VALVE", "PUMP VENTIL"]


def test_calls_at_one_time_each_find_their_terms_in_an_account_with_room_for_one(keeper, ask):
    keeper.account.room = 1
    passages = [with_terms(f"part{n}x", **{f"part{n}x": f"Teil{n}"}) for n in range(60)]
    assert [it.text for it in ask(keeper.spec(",terms=yes"), *passages)] == [f"TEIL{n}" for n in range(60)]


def test_a_deleted_glossary_is_made_again_and_only_our_leftovers_are_swept(keeper, ask):
    for name in ("The agency's own", "tryandsee-1600000000-0123abcd"):
        keeper.account.glossaries[id_ := name.replace(" ", "")], keeper.account.names[id_] = {}, name
    ask(keeper.spec(",terms=yes"), with_terms("a pump", pump="Pumpe"))
    assert kept(keeper) == [{}, {"pump": "Pumpe"}] and "Theagency'sown" in keeper.account.glossaries
    keeper.account.glossaries.clear()
    assert ask(keeper.spec(",terms=yes"), with_terms("the pump", pump="Pumpe"))[0].text == "THE PUMPE"


def test_azure_marks_whole_uninflected_terms_outside_markup(stand_in, ask):
    service = stand_in("azure")
    terms = [("span", "span", "Spanne"), ("R&D", "R&D", "F&E"), ("amp", "amp", "Ampere"), ("pump", "pumps", "Pumpe")]
    context = SegmentContext(tuple(TermInUse(source, written, (target,)) for source, written, target in terms))
    [output] = ask(service.spec(",terms=yes"), Passage(coded("⟦1⟧R&D⟦/1⟧ span & spanner, one amp pumps"), context))
    assert (output.text, output.tags_damaged) == (coded("⟦1⟧F&E⟦/1⟧ SPANNE & SPANNER, ONE AMPERE PUMPS"), False)
    assert ask.usage[0].characters == len(service.received[0])
    with pytest.raises(InputError, match="into or out of English"):
        parse("azure,terms=yes").refuse_pair("de", "fr")


def test_the_language_codes_can_be_overridden(stand_in, ask):
    service = stand_in("deepl")
    ask(service.spec(",source_code=nb,target_code=fr"), "Hei", pair=("nn", "fr-CA"))
    assert (service.calls[0].body["source_lang"], service.calls[0].body["target_lang"]) == ("NB", "FR")


def test_an_add_on_keeps_its_own_settings_of_the_same_names(ask, monkeypatch):
    class Own(Engine):
        options = {"terms": Setting("A file."), "target_code": Setting("A label.")}  # noqa: RUF012
        limits = Limits(10, 1000)

        def translate(self, request):
            texts, _, target, _ = request
            return Result([f"{target} {self.settings['terms']} {self.settings['target_code']}" for _ in texts])

    monkeypatch.setattr("broker.spec.adapter", lambda kind: Own if kind == "own" else adapter(kind))
    assert ask("own,terms=no,target_code=7", Passage("Two pumps", WHOLE))[0].text == "de no 7"


def test_no_call_to_azure_passes_what_its_free_tier_takes_in_a_minute(stand_in, ask):
    service = stand_in("azure")
    assert all(output.text for output in ask(service.spec(), *(f"{'word ' * 199}{n}" for n in range(45))))
    assert max(sum(len(item["text"]) for item in call.body) for call in service.calls) <= 33_300
