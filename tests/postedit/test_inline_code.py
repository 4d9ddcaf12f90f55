import pytest
from hypothesis import given
from hypothesis import strategies as st

from postedit import icu
from postedit.eligibility import Eligibility
from postedit.inline_code import as_tags, find_code, units_of
from postedit.observations import Exclusion
from postedit.segments import Segment
from postedit.words import count_words

# Code stands between ‹ and ›.
TEXTS = [
    '‹<p class="note wide">›Read ‹<a href="https://x.org/a%20b?c=1&d" title="a > b">›this‹</a>›.‹</p>›‹<br/>›',
    "‹<td>›Fish ‹&amp;› chips‹&nbsp;›today‹<!-- a <b> c -->›‹<style>p {color: red}</style>›",
    '‹<td nowrap>›‹<a %(link)s>›Go‹</a>› ‹<img src="a" ismap>›‹</td>›‹<color=#f00>›‹%%name%%›‹</color>› <no ‹%s›>',
    "Read ‹<0>›the terms‹</0>› and ‹<link>›this‹</link>›, then press <Enter>.",
    'Hi ‹<xliff:g id="n" example="Bob">%1$s</xliff:g>›‹\\n›See ‹@string/app_name›',
    "‹%s›, ‹%2$d›, ‹%(name)s›, ‹%.2f›‹%%›, ‹%zu›, ‹%lu›, ‹%c›, ‹%g›, ‹%-10s›, ‹%,d›, ‹%1$tY›, ‹%02X›",
    "‹%d›x‹%d›, ‹%d›px, ‹%s›‹%s›, ‹%s›.‹%s›, ‹%lld›‹%%›, ‹%Y›-‹%m›-‹%d›",
    "‹%lld› photos from ‹%@› on ‹%2$@›, ‹%#@files@› and ‹%2$#@folders@›",
    "‹^[›‹%lld› apple‹](inflect: true)›",
    "‹%1› of ‹%L2›, ‹%3›, ‹%n› files, ‹%1!s!›",
    "‹%name%› has ‹%Player.Score%›, ‹%first%›‹%last%›, ‹%title› and ‹@count›.",
    "The ‹:attribute› field, ‹:Name›, ‹$user›, ‹$HOME›, ‹$USER$›, ‹${a.b}›, ‹#{name}›, ‹%{name}›, ‹%<n>.2f›",
    "‹{0}›, ‹{}›, ‹{0,-8:N2}›, ‹{0:dd MMM}›, ‹{n:>8.2f}›, ‹{ $user }›, ‹{имя}›, ‹{0,number,#.##}›, ‹{d, date, short}›",
    '‹{{ width }}›, ‹{{- raw}}›, ‹{{n, number}}›, ‹$t(a.b, {"n": 1})›, ‹{% if a %}›, ‹<%= a %>›, ‹&brandName;›',
    "‹{0}› None‹|[1,19]› Some‹|[20,*]› Many",
    "‹%d›個のファイルを‹%s›に、‹:attribute›は‹:min›文字、‹%s›을 ‹{name}›님",
    "تم حذف ‹%d› من ‹:count› ملفات",
    "See https://x.org/‹{id}›/a%2Fb/@me/‹%s›",
    "‹{n, plural, offset:1 =0 {›day‹} other {›‹#› by ‹{who}›‹}}› #1",
    "‹{g, select, male {›‹{n, plural, one {›His‹} other {›His ‹#›‹}}›‹} other {›Theirs‹}}›",
    "There ‹{0,choice,0#›are none‹|1#›is one‹|1<›are ‹{0}›‹}›.",
    "Save 10% at 3:45, 100% sure, 20%discount, 5%-10%, 10 % de plus, 10%-os, 50%ige, 30%增长20%",
    "Yüzde %50 indirim, %5 faiz, %12,5 artış, %20'si",
    "Write to a.b@example.com or <me@example.com>, tod@s, 5 @ $3, US$5, $5m, A$AP, in $bn",
    "If a < b and c > d, or a<b and c>d, x <5 and y> 3, I <3 you, <none>",
    "Note: this, Note:this, EU:s, Attention : ici, 注意:Windows, :) :D, R&D; AT&T, Q&A",
    "{see above}, the set {1, 2, 3}, {詳しくは上記を参照}, [1,2], a | b, C:\\new\\table",
]


@pytest.mark.parametrize("marked", TEXTS)
def test_code_is_told_from_prose(marked):
    text = marked.replace("‹", "").replace("›", "")
    for code in reversed(find_code(text)):
        text = f"{text[: code.start]}‹{code.text}›{text[code.end :]}"
    assert text == marked


@given(st.lists(st.sampled_from([*"{}<>%#|'$:&; a1", "{n, plural,", "one {", "<b>", "</b>", "{0,choice,0#"])))
def test_any_text_comes_apart_and_together_again(pieces):
    text = "".join(pieces)
    tagged, meanings = as_tags(text, find_code(text))
    assert "".join(meanings.get(char, char) for char in tagged) == text
    assert icu.put_together(text, icu.take_apart(text)) == text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('<p class="a b">Read the <a href="x">short guide</a>.</p><p>Un<b>do</b> it</p>', 6),
        ("Hello, %(name)s!", 1),
        ("caf&eacute;&nbsp;noir", 2),
        ("{n, plural, one {# new letter} other {# new letters}}", 4),
        ("10% off at 3:45 & more", 6),
    ],
)
def test_code_is_not_counted_as_words(text, words):
    assert count_words(text) == words


@pytest.mark.parametrize("source", ['<img src="house.png" class="left wide" />', "%#@photos@", "%1$s: {name}"])
def test_code_alone_is_not_for_the_trial(source):
    assert Eligibility(None).settle(Segment("1", source), (source, "")) is Exclusion.TAG_ONLY


def test_wording_in_an_attribute_is_no_part_of_a_unit():
    assert units_of('<img alt="A house" src="a.png"> %s %s') == ['<img alt="', '" src="a.png">', "%s"]


@pytest.mark.parametrize(
    ("language", "message", "adapted"),
    [
        ("es", "{n,plural,one{a}other{b}}", "{n,plural,one{a}other{b}}"),
        ("es", "{n, plural, =1 {a} other {b}}", "{n, plural, =1 {a} other {b}}"),
        ("ru", "{n, plural, =0 {z} one {a} other {b}}", "{n, plural, =0 {z} one {a} few {b} many {b} other {b}}"),
        ("ja", "{g, select, one {{n, plural, one {a} other {b}}}}", "{g, select, one {{n, plural, other {b}}}}"),
        ("de", "{n, selectordinal, one {a} two {b} other {c}}.", "{n, selectordinal, other {c}}."),
        ("tlh", "{n, plural, one {a} other {b}}", "{n, plural, one {a} other {b}}"),
    ],
)
def test_plural_categories_follow_the_language(language, message, adapted):
    assert icu.with_categories_of(language, message) == adapted
