"""Language tags in one spelling, and the two rules for whether two tags mean the same."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

import langcodes

from postedit.errors import InputError

_RIGHT_TO_LEFT_SCRIPTS = {"Adlm", "Arab", "Hebr", "Mand", "Nkoo", "Rohg", "Samr", "Syrc", "Thaa"}

# A gettext locale is ll_CC.CODESET@MODIFIER.
_GETTEXT_LOCALE = re.compile(r"([a-z]{2,3})([_-][a-z]{2})?(?:\.[\w-]+)?(?:@(\w+))?")
_MODIFIERS = {
    **dict.fromkeys(("latin", "latn", "iqtelif"), "{language}-Latn{region}"),
    **dict.fromkeys(("cyrillic", "cyrl"), "{language}-Cyrl{region}"),
    "devanagari": "{language}-Deva{region}",
    "valencia": "{language}{region}-valencia",
    "ijekavian": "{language}{region}-ijekavsk",
    "ijekavianlatin": "{language}-Latn{region}-ijekavsk",
}
_QUALIFIED = re.compile(r"([^()]+)\(([^()]+)\)")
_DOT_NET_NAMES = {"zh-chs": "zh-Hans", "zh-cht": "zh-Hant"}
# Tools write the macrolanguage `no` for Bokmål. CLDR has kept the two apart since version 39.
_WRITTEN_AS = {"no": "nb"}


@lru_cache(maxsize=1024)
def language_tag(spelling: str) -> str:
    """The BCP 47 tag for `EN_us`, `deu`, `pt-br`, `sr@latin`, `German` or `Spanish (Mexico)`."""
    spelling = spelling.strip()
    if langcodes.tag_is_valid(code := _as_bcp_47(spelling)):
        return langcodes.standardize_tag(code)
    try:
        return _named(spelling).to_tag()
    except LookupError:
        raise InputError(f"“{spelling}” is not a language. Give a code such as en, de or pt-BR.") from None


def several_languages(text: str) -> list[str]:
    """The spellings in a list such as `de, fr and Chinese (Traditional, Taiwan)`."""
    return list(filter(str.strip, re.split(r"(?:[,;]| and )(?![^(]*\))", text)))


def _named(name: str) -> langcodes.Language:
    """langcodes would drop what stands in brackets, and so take `Chinese (Taiwan)` for Simplified Chinese."""
    if not (qualified := _QUALIFIED.fullmatch(name)):
        return langcodes.find(name)
    language = langcodes.find(qualified[1])
    for qualifier in map(str.strip, qualified[2].split(",")):
        if langcodes.tag_is_valid(qualifier) and (tag := langcodes.get(qualifier)).language == language.language:
            return tag
        language = language.update(_region_or_script(qualifier))
    return language


def _region_or_script(name: str) -> langcodes.Language:
    """Neither, for a remark such as `formal`."""
    if len(name) == 2 and langcodes.tag_is_valid(f"und-{name}"):
        return langcodes.get(f"und-{name}")
    for kind in ("territory", "script"):
        with suppress(LookupError):
            return langcodes.find_name(kind, name)
    return langcodes.Language.make()


def _as_bcp_47(spelling: str) -> str:
    """Respell a locale of gettext or .NET. A modifier that says nothing of the language, as `@euro`, is dropped."""
    if locale := _GETTEXT_LOCALE.fullmatch(spelling.lower()):
        language, region, modifier = locale.groups("")
        return _MODIFIERS.get(modifier, "{language}{region}").format(language=language, region=region)
    return _DOT_NET_NAMES.get(spelling.lower(), spelling)


def base_language(tag: str) -> str:
    """`pt` for `pt-BR`."""
    return tag.partition("-")[0]


@lru_cache(maxsize=1024)
def language_name(tag: str) -> str:
    return langcodes.get(tag).display_name()


def right_to_left(tag: str) -> bool:
    return langcodes.get(tag).maximize().script in _RIGHT_TO_LEFT_SCRIPTS


def tms_language(code: str) -> str:
    """The tag for a tool's code. A language of its own, such as `de@formal`, keeps its spelling and matches nothing."""
    modifier = code.lower().partition("@")[2]
    known = (not modifier or modifier in _MODIFIERS) and langcodes.tag_is_valid(_as_bcp_47(code))
    return language_tag(code) if known else code


def same_language(one: str | None, other: str | None) -> bool:
    """Whether text in one can serve for the other: the language and the script agree, whatever the region.

    `pt-BR` fits `pt-PT` and `no` fits `nb`, but `zh-CN` does not fit `zh-TW`, nor `sr` `sr-Latn`. Unknown fits all.
    This is the rule for files, memories, glossaries and logs.
    """
    return not one or not other or _written_language(one) == _written_language(other)


def same_locale(one: str, other: str) -> bool:
    """As `same_language`, and the regions agree too, unless one tag is a bare language.

    `de` fits `de-AT` and `zh-Hans` fits `zh-CN`, but `pt-BR` does not fit `pt-PT`. This is the rule where a tool holds
    several regions side by side, each with its own tasks and rates.
    """
    if not same_language(one, other):
        return False
    return "-" not in one or "-" not in other or _region_and_variants(one) == _region_and_variants(other)


def likeliest_locale(tag: str) -> tuple[object, ...]:
    """Equal for tags that mean one locale once the likeliest region is filled in: `de` and `de-DE`, but not `de-CH`."""
    return _written_language(tag), _region_and_variants(tag)


def closest_language(wanted: str, available: Iterable[str]) -> str | None:
    """The wanted tag if it is there, and otherwise the first of the same language."""
    fitting = [tag for tag in available if wanted and tag and same_language(tag, wanted)]
    return wanted if wanted in fitting else next(iter(fitting), None)


@lru_cache(maxsize=1024)
def _written_language(tag: str) -> tuple[str | None, str | None]:
    """The language, and the script that the tag names or implies."""
    if not langcodes.tag_is_valid(tag):
        return tag, None
    full = langcodes.get(tag).maximize().prefer_macrolanguage()
    return _WRITTEN_AS.get(full.language or "", full.language), full.script


@lru_cache(maxsize=1024)
def _region_and_variants(tag: str) -> tuple[str | None, ...]:
    if not langcodes.tag_is_valid(tag):
        return ()
    full = langcodes.get(tag).maximize()
    return full.territory, *(full.variants or ()), full.private
