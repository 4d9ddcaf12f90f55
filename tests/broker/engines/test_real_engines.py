"""Apertium, APy and CTranslate2 really run here."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from broker.faults import Fault
from broker.spec import EngineSpec
from postedit.tags import coded, labelled

SPANISH = ("en-GB", "es-ES")
T5 = "t5=ctranslate2,model=google-t5/t5-small"


@pytest.fixture(scope="module")
def apy(program):
    python = Path(program("apertium-apy")).read_text().splitlines()[0].removeprefix("#!")
    modes = Path(program("apertium")).resolve().parents[1] / "share/apertium/modes"
    command = [python, Path(__file__).with_name("apy_on_loopback.py"), "-p", "0", "-j", "1", modes]
    environment = os.environ | {"LC_ALL": "C.UTF-8"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment, start_new_session=True) as server:
        try:
            yield f"apy,url=http://127.0.0.1:{int(server.stdout.readline())}"
        finally:
            os.killpg(server.pid, signal.SIGKILL)


@pytest.fixture(params=["apertium", "apy"])
def apertium(request, program):
    program("apertium")
    return request.getfixturevalue("apy") if request.param == "apy" else "apertium"


def test_apertium_keeps_everything_but_the_words(apertium, ask):
    expected = {
        "The red house is big.": "La casa roja es grande.",
        " The dog\n": " El perro\n",
        "The zorblax is big": "El zorblax es grande",
        "The ⟦1⟧dog⟦/1⟧ & the ⟦2/⟧ cat": "El ⟦1⟧perro⟦/1⟧ & el ⟦2/⟧ gato",
        "dog 3*4 #1 @ ^ / \\ [] [2] < > ~ $HOME %s &amp;": "Perro 3*4 #1 @ ^ / \\ [] [2] < > ~ $HOME %s &amp;",
        "The dog\nand\tthe cat\0.": "El perro\ny\tel gato\0.",
    }
    outputs = ask(apertium, *map(coded, expected), pair=SPANISH)
    assert [labelled(output.text) for output in outputs] == list(expected.values())
    assert not any(output.tags_damaged for output in outputs)


def test_code_survives_and_a_messages_branches_are_translated(apertium, ask):
    expected = {
        '<table><tr><td class="red house">The <strong>dog</strong></td></tr></table>': (
            '<table><tr><td class="red house">El <strong>perro</strong></td></tr></table>'
        ),
        "The dog of %name% and :attribute, @count, $user": "El perro de %name% y :attribute, @count, $user",
        "{VAR_PLURAL, plural, =1 {day} other {days}}": "{VAR_PLURAL, plural, =1 {Día} other {Días}}",
        "The house has {count, plural, one {# dog} other {# dogs}}.": (
            "La casa tiene {count, plural, one {# Perro} other {# Perros}}."
        ),
    }
    outputs = ask(apertium, *expected, pair=SPANISH)
    assert [output.text for output in outputs] == list(expected.values())
    assert not any(output.tags_damaged for output in outputs)


def test_apertium_names_a_missing_pair(apertium, ask):
    assert ask(apertium, "The dog", pair=("en", "ja"))[0].failure.startswith(Fault.LANGUAGE.value)


def test_apertium_modes_and_pivots(program, ask):
    program("apertium")
    assert ask("apertium", "El color", pair=("es", "en"))[0].text == "The colour"
    assert ask("apertium,mode=spa-eng_US", "El color", pair=("es", "en"))[0].text == "The color"
    assert ask("apertium,via=es", "The color", pair=("en-US", "en-GB"))[0].text == "The colour"
    assert "not an installed mode for eng-spa" in ask("apertium,mode=spa-eng", "The dog", pair=SPANISH)[0].failure


@pytest.mark.parametrize(("mode", "fault"), [("tail -f /dev/null", Fault.TIMEOUT), ("false", Fault.DOWN)])
def test_a_stuck_or_dead_apertium_is_a_failure(program, ask, tmp_path, mode, fault):
    program("apertium")
    (tmp_path / "modes").mkdir()
    (tmp_path / "modes/eng-spa.mode").write_text(mode)
    spec = f"apertium,directory={tmp_path},timeout={0.3 if fault is Fault.TIMEOUT else 30}"
    assert ask(spec, "The dog", pair=SPANISH)[0].failure.startswith(fault.value)


@pytest.mark.optin
def test_t5_from_the_hub(ask, fan_out):
    pytest.importorskip("ctranslate2")
    plain, tagged, long = ask(T5, "The house is wonderful.", coded("Press the ⟦1⟧green⟦/1⟧ button."), "a " * 600)
    assert plain.text == "Das Haus ist wunderbar."
    assert coded("⟦1⟧grün") in tagged.text and not tagged.tags_damaged
    assert "limit of 512 tokens" in long.failure
    assert "translates en-de, en-fr, en-ro" in ask(T5, "The house", pair=SPANISH)[0].failure

    def continuations(prefix, count):
        return fan_out.continuations(EngineSpec.parse(T5), "The house is wonderful.", prefix, "en", "de", count)

    assert len(set(continuations("", 3))) == 3
    assert continuations("Dieses Gebäude ", 1) == ["Dieses Gebäude ist wunderbar."]


@pytest.mark.optin
def test_a_converted_model_in_a_folder(ask, tmp_path):
    pytest.importorskip("ctranslate2")
    from broker.engines.models import prepared

    model, spec = prepared("google-t5/t5-small"), f"ctranslate2,model={tmp_path}"
    assert "has no SentencePiece model" in ask(f"empty={spec}", "Hello")[0].failure
    for file in model.folder.iterdir():
        (tmp_path / file.name).symlink_to(file)
    for name in ("source.spm", "target.spm"):
        (tmp_path / name).symlink_to(model.vocabularies[0])
    assert "pair=en-de" in ask(spec, "Hello")[0].failure
    assert ask(f"{spec},pair=en-de", "translate English to German: Thank you.")[0].text in ("Danke.", "Vielen Dank.")


@pytest.mark.parametrize(
    ("settings", "pair", "mode"),
    [
        ("", ("hr", "en"), "hbs-eng"),
        (",mode=hbs-eng", ("sr-Latn", "en"), "hbs-eng"),
        ("", ("en", "hr"), "eng-hbs_HR"),
        ("", ("id", "ms"), "ind-zlm"),
        ("", ("es", "pt-BR"), "es-pt_BR"),
        ("", ("es", "pt"), "es-pt"),
        ("", ("gl", "pt-BR"), "gl-pt"),
        (",mode=es-pt", ("es", "pt-BR"), "es-pt"),
        (",mode=eco-es-pt", ("es", "pt"), "eco-es-pt"),
        (",source_code=hbs", ("sl", "en"), "hbs-eng"),
    ],
)
def test_apertium_finds_the_mode_under_its_own_codes(program, ask, tmp_path, settings, pair, mode):
    program("apertium")
    (tmp_path / "modes").mkdir()
    for name in ("hbs-eng", "eng-hbs", "eng-hbs_HR", "ind-zlm", "es-pt", "es-pt_BR", "gl-pt", "eco-es-pt"):
        (tmp_path / f"modes/{name}.mode").write_text(f"sed -u s/word/{name}/")
    assert ask(f"apertium,directory={tmp_path}{settings}", "word", pair=pair)[0].text == mode


def test_apy_asks_for_a_variant_and_does_without_it(apy, stand_in, ask):
    assert ask(apy, "El color", pair=("es", "en-US"))[0].text == "The color"
    service = stand_in("apy")
    service.script = [service.service.errors["language"]]
    assert ask(service.spec(), "word", pair=("gl", "pt-BR"))[0].text == "WORD"
    assert [call.body["langpair"] for call in service.calls] == ["glg|por_BR", "glg|por"]


@pytest.mark.optin
def test_a_model_of_several_targets_is_told_which(ask, tmp_path, monkeypatch):
    """T5 stands in for such a model, with two of its spare tokens renamed."""
    ctranslate2 = pytest.importorskip("ctranslate2")
    from broker.engines.models import prepared

    model, inputs, real = prepared("google-t5/t5-small"), [], ctranslate2.Translator.translate_batch
    for name in ("model.bin", "config.json"):
        (tmp_path / name).symlink_to(model.folder / name)
    (tmp_path / "spiece.model").symlink_to(model.vocabularies[0])
    vocabulary = (model.folder / "shared_vocabulary.json").read_text()
    vocabulary = vocabulary.replace("<extra_32100>", ">>deu<<").replace("<extra_32101>", ">>cmn_Hans<<")
    (tmp_path / "shared_vocabulary.json").write_text(vocabulary)

    def recorded(translator, batch, **options):
        inputs.extend(batch)
        return real(translator, batch, **options)

    monkeypatch.setattr(ctranslate2.Translator, "translate_batch", recorded)
    spec = f"ctranslate2,model={tmp_path}"
    ask(f"{spec},pair=en-de", "Hello")
    assert "from: cmn_Hans, deu" in ask(f"{spec},pair=en-zh", "Hello", pair=("en", "zh"))[0].failure
    ask(f"{spec},pair=en-zh,target_token=cmn_Hans", "Hello", pair=("en", "zh"))
    assert [tokens[0] for tokens in inputs] == [">>deu<<", ">>cmn_Hans<<"]
