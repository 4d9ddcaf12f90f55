import re
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from broker.batches import estimated_cost
from broker.engines import adapter, kinds
from broker.spec import EngineSpec, options_of
from postedit.errors import InputError
from tests.broker.engines.stand_ins import KEY

parse = EngineSpec.parse


def test_spelling_and_order_do_not_matter():
    spec = parse(" In house = OpenAI , Model=small, instructions=Be brief, and formal ,key-env=MY_KEY,")
    assert str(spec) == "In house=openai,instructions=Be brief, and formal,key_env=MY_KEY,model=small"
    assert {spec} == {parse(str(spec))}
    assert parse("apertium").name == "apertium"


@given(
    st.lists(st.sampled_from(["a", "=", ",", " ", "\n", "openai", ",model=", ",instructions=", ",url=http://[:", "]"]))
)
def test_any_text_is_refused_or_round_trips(parts):
    try:
        spec = parse("x=openai,model=m" + "".join(parts))
    except InputError:
        return
    assert parse(str(spec)) == spec and spec.destination


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a=depl", "no such kind of engine “depl”"),
        ("a=deepl,tone=formal", "no such setting “tone”"),
        ("a=libretranslate", "add the setting url"),
        ("a=libretranslate,url=localhost:5000", "url must be an address"),
        ("a=libretranslate,url=http://localhost:99999", "url must be an address"),
        ("a=deepl,price=20,5", "decimal point"),
        ("a=deepl,deadline=0", "above 0"),
        ("a=deepl,price=1,price=2", "given twice"),
        ("a=deepl,formality=more", "prefer_more or prefer_less"),
        ("a=amazon,region=s3", "a region such as"),
        (f"a=deepl,api_key={KEY}", "environment variable"),
        (f"a=deepl,key_env={KEY}", "not the key itself"),
        (f"a=deepl,{KEY}", "key=value"),
        (f"a=deepl,{KEY}=", "no such setting"),
        (f"deepl={KEY}", "no such kind"),
        (f"a=http,url=https://me:{KEY}@example.com/", "no password"),
        (f"a=http,url=https://example.com/?key={KEY}", "no password or query"),
    ],
)
def test_mistakes_are_named_without_repeating_a_key(text, cause):
    with pytest.raises(InputError, match=cause) as raised:
        parse(text)
    assert KEY[3:] not in str(raised.value).replace("_", "-")


@pytest.mark.parametrize(
    ("text", "hosted"),
    [
        ("apertium", False),
        ("file", False),
        ("deepl", True),
        ("deepl,url=http://localhost:8080", True),  # a proxy in front of DeepL is still DeepL
        ("azure,url=http://localhost:5000,hosted=no", False),
        ("openai,model=m", True),
        ("openai,model=m,url=http://127.0.0.1:8080/v1", False),
        ("http,url=http://[::1]/", False),
        ("http,url=http://10.1.2.3/", False),
        ("http,url=http://mt/", False),
        ("http,url=http://mt.corp.internal/", False),
        ("http,url=http://mt/,hosted=yes", True),
        ("http,url=http://localhost.example.com/", True),
        ("http,url=http://8.8.8.8/", True),
        ("http,url=http://134744072/", True),
    ],
)
def test_hosted(text, hosted):
    assert parse(text).hosted is hosted


def test_only_an_administrator_reaches_outside_the_project():
    for text in [
        "deepl,url=http://a",
        "deepl,key_env=A",
        "deepl,hosted=no",
        "file,path=a",
        "apertium,directory=a",
        "ctranslate2,model=a",
    ]:
        assert parse(text).needs_administrator, text
    for text in ["deepl,price=20,formality=prefer_less", "file", "apertium,via=es", "openai,model=m"]:
        assert not parse(text).needs_administrator, text


def test_the_fingerprint_follows_what_changes_the_output(monkeypatch):
    plain = parse("a=deepl").fingerprint
    assert parse("b=deepl,price=5,deadline=3,key_env=B,url=https://api.deepl.com").fingerprint == plain
    changed = [
        "a=deepl,version=2",
        "a=deepl,formality=prefer_less",
        "a=deepl,url=http://a",
        "a=google",
        "a=file",
        "b=file",
    ]
    assert len({plain, *(parse(text).fingerprint for text in changed)}) == 7
    monkeypatch.setattr(adapter("deepl"), "version", 99)
    assert parse("a=deepl").fingerprint != plain


def test_costs():
    assert estimated_cost(parse("deepl,price=20"), ["four", "{0}a"]) == Decimal("0.0002")  # <x1/>a is six
    chat = parse("openai,model=m,input_price=1,output_price=4")
    assert estimated_cost(chat, ["four"]) > chat.cost(4, input_tokens=100, output_tokens=1000) == Decimal("0.0041")
    assert (chat.priced, parse("openai,model=m,input_price=1").priced, parse("deepl").priced) == (True, False, False)


@pytest.mark.parametrize(
    ("tag", "codes"),
    [
        ("de-AT", "de de de de de"),
        ("en", "en-US en en en en"),
        ("en-AU", "en-GB en en en en"),
        ("pt", "pt-BR pt pt pt pt-BR"),
        ("pt-AO", "pt-PT pt-PT pt-pt pt-PT pt"),
        ("zh-CN", "zh-Hans zh-CN zh-Hans zh zh-Hans"),
        ("zh-HK", "zh-Hant zh-TW zh-Hant zh-TW zh-Hant"),
        ("nb-NO", "nb no nb no nb"),
        ("es-MX", "es-419 es es es-MX es"),
        ("fr-CA", "fr-CA fr-CA fr-ca fr-CA fr"),
        ("de-CH", "de-CH de de de de"),
        ("fa-AF", "prs fa prs fa-AF fa"),
        ("ku", "kmr ku kmr ku ku"),
        ("ku-Arab-IQ", "ckb ckb ku ku ku"),
        ("sr-Latn", "sr sr sr-Latn sr sr"),
    ],
)
def test_target_language_codes(tag, codes):
    services = ["deepl", "google", "azure", "amazon", "libretranslate"]
    assert [adapter(kind).language(tag, target=True) for kind in services] == codes.split()


@pytest.mark.parametrize(
    ("spec", "tag", "warned"),
    [
        ("google", "sr-Latn", True),
        ("google", "en-GB", True),
        ("google", "de-DE", False),
        ("google", "pt-BR", False),
        ("google,target_code=sr-Latn", "sr-Latn", False),
        ("azure", "sr-Latn", False),
        ("modernmt", "es-MX", False),
        ("openai,model=m", "de-AT", False),
    ],
)
def test_a_dropped_script_or_region_is_named(spec, tag, warned):
    assert ("target_code" in parse(spec).language_warning(tag)) is warned


def test_every_kind_setting_and_key_variable_is_documented():
    documented = set(re.findall(r"`(\w+)", (Path(__file__).parents[3] / "docs/engines.md").read_text()))
    for kind in kinds():
        assert {kind, *options_of(kind), getattr(adapter(kind), "key_variable", "") or kind} <= documented
