import pytest

from postedit.distance import edit_distance
from postedit.errors import InputError
from postedit.languages import language_tag, right_to_left, same_language, same_locale, tms_language
from postedit.tags import Kind, Tag, labelled, tags_intact
from postedit.words import count_words

OPEN, CLOSE, ALONE = Tag(1, Kind.OPEN).char, Tag(1, Kind.CLOSE).char, Tag(2, Kind.ALONE).char


@pytest.mark.parametrize(
    ("proposal", "final", "distance"),
    [
        ("", "", 0),
        ("", "neu", 1),
        ("kitten", "sitting", 3 / 7),
        ("Haus", "haus", 1 / 4),
        ("caf\u00e9", "cafe\u0301", 0),
        ("a b", "a\u00a0b", 1 / 3),
        (f"{OPEN}ab{CLOSE}", "ab", 2 / 4),
    ],
)
def test_edit_distance(proposal, final, distance):
    assert edit_distance(proposal, final) == distance


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Press the red button.", 4),
        (f"{OPEN}Press{CLOSE} {ALONE} it", 2),
        (ALONE, 0),
        (f"slowly.{ALONE}Wait", 2),
        (f"Open ({ALONE}it{ALONE}).", 2),
        (f"{OPEN}W{CLOSE}ait", 1),
        ("请按下红色按钮然后等待三秒钟。", 5),
        ("赤いボタンを押してください。", 4),
        ("USB ケーブルを使う", 3),
        ("กรุณากดปุ่มสีแดงแล้วรอ", 4),
        ("빨간 버튼을 누르세요", 3),
    ],
)
def test_word_counts(text, words):
    assert count_words(text) == words


@pytest.mark.parametrize(
    ("translation", "intact"),
    [(f"{ALONE}{OPEN}x{CLOSE}", True), (f"{CLOSE}x{OPEN}{ALONE}", False), (f"{OPEN}x{CLOSE}", False)],
)
def test_tags_may_move_but_not_vanish_or_turn_round(translation, intact):
    assert tags_intact(f"{OPEN}a{CLOSE}{ALONE}", translation) is intact


def test_tags_have_labels():
    assert labelled(f"{OPEN}a{CLOSE}{ALONE}") == "⟦1⟧a⟦/1⟧⟦2/⟧"


@pytest.mark.parametrize(
    ("spelling", "tag"),
    [("EN_us", "en-US"), (" de ", "de"), ("deu", "de"), ("ger", "de"), ("German", "de"), ("iw", "he"), ("Thai", "th")],
)
def test_language_spellings(spelling, tag):
    assert language_tag(spelling) == tag


@pytest.mark.parametrize("spelling", ["", "xx", "42"])
def test_what_is_no_language_is_named(spelling):
    with pytest.raises(InputError, match="is not a language"):
        language_tag(spelling)


def test_direction_follows_the_script():
    assert [right_to_left(tag) for tag in ("ar", "he", "az-Arab", "az", "en")] == [True, True, True, False, False]


@pytest.mark.parametrize(
    ("spelling", "tag"),
    [
        ("sr@latin", "sr-Latn"),
        ("sr_RS.UTF-8@latin", "sr-Latn-RS"),
        ("uz@Cyrl", "uz-Cyrl"),
        ("ca@valencia", "ca-valencia"),
        ("de_DE@euro", "de-DE"),
        ("zh-CHT", "zh-Hant"),
    ],
)
def test_locales_of_gettext_and_dot_net(spelling, tag):
    assert language_tag(spelling) == tag


@pytest.mark.parametrize(
    ("one", "other", "language", "locale"),
    [
        ("de", "de-AT", True, True),
        ("pt-BR", "pt-PT", True, False),
        ("zh-Hans", "zh-CN", True, True),
        ("zh-TW", "zh-HK", True, False),
        ("zh-CN", "zh-TW", False, False),
        ("sr", "sr@latin", False, False),
        ("sr-Latn-RS", "sr@latin", True, True),
        ("no", "nb", True, True),
        ("no-NO", "nb-NO", True, True),
        ("no", "nn", False, False),
        ("nb", "nn", False, False),
        ("de", "de@formal", False, False),
        ("de", "nl", False, False),
        ("", "de-AT", True, True),
    ],
)
def test_the_two_rules_for_the_same_language(one, other, language, locale):
    for pair in (one, other), (other, one):
        tags = list(map(tms_language, pair))
        assert (same_language(*tags), same_locale(*tags)) == (language, locale)
