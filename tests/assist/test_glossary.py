import pytest

from assist.glossary import Glossary
from assist.messages import Term

FORMS = [
    ("en", "key", "Two keys.", True),
    ("en", "battery", "Batteries last.", True),
    ("en", "plan", "We planned it.", True),
    ("en", "plan", "The plant.", False),
    ("en", "plant", "The plan.", False),
    ("en", "operator", "The operation.", False),
    ("en", "table", "<table><tr>%table%</tr></table>", False),
    ("ar", "مضخة", "افحص المضخة", True),
    ("ar", "مضخة", "والمضخات", True),
    ("he", "משאבה", "בדוק את והמשאבות", True),
    ("de", "Hahn", "Die Hähne", True),
    ("es", "planta", "El plan", False),
    ("es", "válvula roja", "Las válvulas rojas", True),
    ("ru", "красный клапан", "нет красного клапана", True),
    ("uk", "клапан", "немає клапана", True),
    ("tr", "ışık", "Işıklar yanıyor.", True),
    ("tr", "işlem", "İşlem bitti.", True),
    ("tr", "sinir", "SINIR", False),
    ("ko", "밸브", "밸브를 여십시오", True),
    ("ja", "バルブ", "バルブを開く", True),
    ("ja", "バルブ", "バブルを開く", False),
]


@pytest.mark.parametrize(("language", "term", "text", "holds"), FORMS)
def test_a_term_is_known_in_its_forms_on_either_side(language, term, text, holds):
    assert bool(Glossary([Term(term, "x")], language, "en").find(text)) == holds
    assert bool(list(Glossary([Term("x", term)], "en", language).findings("x", text))) != holds


@pytest.mark.parametrize(
    ("source", "target", "found"),
    [
        ("The valves.", "Die Hähne.", {"forbidden term": "Hähne", "missing term": "valves → Ventil"}),
        ("The tap.", "Der Hahn.", {}),
        ("The valve.", "Das Überdruckventil.", {}),
        ("The drain.", "Der untere Ablauf.", {}),
        ("It is cheap.", "Es ist billig.", {"forbidden term": "billig"}),
    ],
)
def test_a_term_is_forbidden_for_its_own_concept(source, target, found):
    terms = [Term("valve", "Ventil"), Term("drain", "untere Ablauf")]
    terms += [Term(*pair, forbidden=True) for pair in (("valve", "Hahn"), ("drain", "Ablauf"), ("", "billig"))]
    assert {f.problem: f.detail for f in Glossary(terms, "en", "de").findings(source, target)} == found
