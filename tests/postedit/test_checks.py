import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from postedit.checks.checker import Checker, Subject
from postedit.files import UserFile
from postedit.formats import read_job, write_job
from postedit.segments import Constraints, Translation
from postedit.tags import coded

MESSAGE = "{n, plural, one {# file for {who}} other {# files for {who}}}"
RIGHT = [
    ("de", "It costs $1,234.50, or 12.5%.", "Es kostet 1.234,50 $ oder 12,5 %."),
    ("de-CH", "10,000 and 2.50", "10’000 und 2.5"),
    ("fr", "1,500,000 people at 3:45 pm on 12/5/2020", "1\u202f500\u202f000 personnes à 15 h 45 le 5.12.2020"),
    ("de", "At 9:00 on March 3, version 2.1.3", "Um 9 Uhr am 3.3., Version 2.1.3"),
    ("de", "The 2 pumps ran for twenty days at -5 °C.", "Die beiden Pumpen liefen 20 Tage bei –5 °C."),
    ("cs", "100,000 people in 5 towns", "100 tisíc lidí v pěti městech"),
    ("hi", "It is 1,234,567.", "यह 12,34,567 है।"),
    ("ar", "It weighs 1,200.5 kg", "يزن ١٬٢٠٠٫٥ كغ"),
    ("ja", "1.5 million users since December 3. ", "12月３日から150万人のユーザー。"),
    ("de", "%s has %d files", "%2$d Dateien hat %1$s"),
    ("fi", "Open %s and {name}", "Avaa {name} ja %sia"),
    ("he", "Delete :count files", "מחק ב:count קבצים"),
    ("de", "Carbon dioxide", "CO₂"),
    ("tr", "Up 1% today", "Bugün %1 arttı"),
    ("fr", "The :attribute is fish &amp; chips", ":Attribute est du poisson"),
    ("de", '<a href="x" title="Help">Go</a> <b>now</b><br>', '<b>Jetzt</b> <a href="x" title="Hilfe">los</a><br />'),
    ("ru", MESSAGE, "{n, plural, one {# файл {who}} few {# файла {who}} many {# файлов {who}} other {# файла {who}}}"),
    ("de", "The women who saw it.", "Die Frauen, die die Sache sahen."),
    ("de", "Very, very good", "Sehr sehr gut"),
    ("de", "PDF 2.0: www.example.com", "PDF 2.0: www.example.com"),
    ("es", "2 billion, 1.5 million and 3 thousand", "2 mil millones, 1,5 millones y 3000"),
    ("de", "2 billion and 2 million miles", "2 Mrd. und 2 Millionen Meilen"),
    ("ja", "125,000 yen, or 120 million", "12万5,000円か1億2千万"),
    ("ko", "35,000 won for 20,000 3 times", "3만 5천 원, 2만 3번"),
    ("de", "A 5% solution", "Eine 5 %ige Lösung"),
    ("zh", "{n, plural, one {1 of 30} other {# of 30}}", "{n, plural, other {30 中的 #}}"),
    ("en-GB", "Open the lid.", "Open the lid."),
]
WRONG = [
    ("de", "Use 12.5 ml.", "Nimm 125 ml.", "numbers differ", "Missing: 12.5. Not in the source: 125."),
    ("de", "Use 1,500 ml.", "Nimm 1,500 ml.", "numbers differ", "Missing: 1,500. Not in the source: 1,500."),
    ("de", "Use 5 ml.", "Nimm 0,5 ml.", "numbers differ", "Missing: 5. Not in the source: 0,5."),
    ("de", "Wait 3 days.", "Warte vier Tage.", "numbers differ", "Missing: 3."),
    ("de", "It cost 5 billion.", "Es kostete 5 Billionen.", "numbers differ", "The word after 5"),
    ("ja", "2 million users", "2万人", "numbers differ", "The word after 2"),
    ("de", "Store at -18 °C.", "Bei 18 °C lagern.", "numbers differ", "Missing: −18."),
    ("de", "%1$d of %2$d", "von %2$d", "placeholders differ", "Missing: %1$d."),
    ("de", "Hi {name}", "Hallo {Name}", "placeholders differ", "Missing: {name}. Not in the source: {Name}."),
    ("de", "%s has %d", "%d hat %s", "placeholders differ", "Their order has changed"),
    ("de", "%d%% done", "%d % fertig", "placeholders differ", "A stray %"),
    ("es", MESSAGE, "{Cuenta, plural, uno {# de {who}} otro {# de {who}}", "placeholders differ", "{n, plural, …}"),
    ("pl", MESSAGE, "{n, plural, one {# plik {who}} other {# pliki {who}}}", "plural forms missing", "few, many"),
    ("es", "<strong>Go</strong>", "<strong>Ya</fuerte>", "tags differ", "Missing: </strong>."),
    ("es", "<b>a</b> <i>b</i>", "<b>c <i></b>d</i>", "tags differ", "out of order"),
    ("es", "⟦1⟧Go⟦/1⟧", "⟦/1⟧Ya⟦1⟧", "tags differ", "closes before"),
    ("es", "Done.\n", "Hecho.", "line breaks differ", "Only the source ends"),
    ("es", "One\\nTwo", "Uno Dos", "line breaks differ", "The source has 1"),
    ("es", "Name: ", "Nombre:", "outer spaces differ", "Only the source ends"),
    ("es", "Our summer menu", "Our summer menu", "same as source", ""),
    ("es", "The lid is open.", "La la tapa está abierta.", "doubled word", "la la"),
    ("hi", "The lid", "यह  ढक्कन", "doubled space", ""),
]


@pytest.mark.parametrize(("language", "source", "target"), RIGHT)
def test_a_right_translation_passes(language, source, target):
    assert Checker("en", language).check(source, target) == []


@pytest.mark.parametrize(("language", "source", "target", "problem", "detail"), WRONG)
def test_a_fault_is_named(language, source, target, problem, detail):
    [finding] = Checker("en", language).check(coded(source), coded(target))
    assert finding.problem == problem and detail in finding.detail


def test_an_apostrophe_hides_a_placeholder_from_java():
    checker, java = Checker("en", "fr"), Constraints(None, None, "java", "")
    assert [found.detail for found in checker.check("The item {0}", "L'objet {0}", java)] == ["Missing: {0}."]
    assert not checker.check("The item {0}", "L''objet {0}", java)


def test_repetitions_must_agree():
    subjects = [Subject("Go.", target, None, key) for target, key in (("Los.", 1), ("Geh.", 1), ("", 1), ("Auf.", 2))]
    found = Checker("en", "de").check_together(subjects)
    assert [[f.detail for f in findings] for findings in found] == [["Elsewhere: Geh."], ["Elsewhere: Los."], [], []]


@pytest.mark.parametrize(
    ("unit", "group", "too_long"),
    [
        ('maxwidth="12" size-unit="char"', "", True),
        ('maxwidth="13"', "", False),
        ("", 'maxwidth="12"', True),
        ('maxbytes="13"', "", True),
        ('maxwidth="5" size-unit="em"', "", False),
    ],
)
def test_a_files_length_limit_holds(xliff, unit, group, too_long):
    body = f'<group {group}><trans-unit id="a" {unit}><source>Save</source></trans-unit></group>'
    [segment] = read_job(xliff(body)).segments
    assert bool(Checker("en", "es").check("Save", "Guardar sólo.", segment.constraints)) == too_long


TEXTS = st.lists(st.sampled_from([*"019.,: %{}<>-\n٣½a", "%s", "<b>", "</b>", "{n, plural, one {", "9" * 40, " pm"]))


@given(TEXTS, TEXTS, st.sampled_from(["de", "ar", "ja", "tlh", "sr-Latn", "nb"]))
def test_any_text_can_be_checked_and_has_its_own_code(source, target, language):
    source, target = "".join(source), "".join(target)
    Checker("en", language).check(source, target, Constraints(3, 3, "c"))
    assert Checker(language, language).dangers(source, source) == []


PO = """msgid ""
msgstr ""
"Content-Type: text/plain; charset=UTF-8\\n"
"Plural-Forms: nplurals=3; "
"plural=(n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2);\\n"

#, {}-format
{}
"""


@pytest.mark.parametrize(
    ("flag", "entry", "targets"),
    [
        (
            "c",
            'msgid "Disk %s: %d.\\n"\nmsgstr ""',
            ["%s %d", "\n%2$d %1$s", "%d %s", "%s", "%s %d %", "%2$d %s", "%s %ld"],
        ),
        ("c", 'msgid "100% done"\nmsgstr ""', ["100% da", "100 % fertig", "fertig"]),
        ("python", 'msgid "In %(city)s"\nmsgstr ""', ["%(city)s\n", "%(ciudad)s", "%(city)d", "%(city)", "%s"]),
        ("python-brace", 'msgid "In {city}"\nmsgstr ""', ["{city}", "{ciudad}", "{city", "{ city }", "{city} {"]),
        ("qt", 'msgid "%1 of %3"\nmsgstr ""', ["%3 %1", "%1", "%1 %3 %50"]),
        ("ruby", 'msgid "%{a} of %<b>d"\nmsgstr ""', ["%<b>d %{a} 5%%", "%{a}", "%{a} %<b>s", "%{a} %<b>d 5%"]),
        ("lisp", 'msgid "~a of ~d"\nmsgstr ""', ["~a von ~d~%", "~a", "~a ~d ~"]),
        ("scheme", 'msgid "In ~a"\nmsgstr ""', ["~a", "dort"]),
        ("elisp", 'msgid "In %s"\nmsgstr ""', ["%s", "%d", "%s %"]),
        ("sh", 'msgid "In $a"\nmsgstr ""', ["$a", "$b", "$a $"]),
        (
            "c",
            'msgid "One file"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] "%d"\nmsgstr[2] "%d"',
            ["%d", "Один"],
        ),
    ],
)
def test_a_delivered_po_file_compiles_or_the_reason_is_listed(program, flag, entry, targets):
    file = UserFile("a.po", PO.format(flag, entry).encode())
    segment = read_job(file).segments[0]
    for target in targets:
        written = write_job(file, {0: Translation(target, confirmed=True)})
        run = subprocess.run([program("msgfmt"), "-c", "-o", "-", "-"], input=written, capture_output=True)
        problems = [f.problem for f in Checker("en", "ru").check(segment.source, target, segment.constraints)]
        assert ("placeholders differ" in problems) == bool(run.returncode), (target, run.stderr)
