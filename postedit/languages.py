"""Language tags in one spelling."""

from functools import lru_cache

import langcodes

from postedit.errors import InputError

_RIGHT_TO_LEFT_SCRIPTS = {"Adlm", "Arab", "Hebr", "Mand", "Nkoo", "Rohg", "Samr", "Syrc", "Thaa"}


@lru_cache(maxsize=1024)
def language_tag(spelling: str) -> str:
    """The BCP 47 tag for `EN_us`, `deu`, `pt-br` or `German`."""
    spelling = spelling.strip()
    if langcodes.tag_is_valid(spelling):
        return langcodes.standardize_tag(spelling)
    try:
        return langcodes.find(spelling).to_tag()
    except LookupError:
        raise InputError(f"“{spelling}” is not a language. Give a code such as en, de or pt-BR.") from None


def base_language(tag: str) -> str:
    """`pt` for `pt-BR`."""
    return tag.partition("-")[0]


def language_name(tag: str) -> str:
    return langcodes.get(tag).display_name()


def right_to_left(tag: str) -> bool:
    return langcodes.get(tag).maximize().script in _RIGHT_TO_LEFT_SCRIPTS


def tms_language(code: str) -> str:
    """A TMS may have languages of its own, such as `sr@latin`. They keep their spelling and match nothing."""
    return language_tag(code) if langcodes.tag_is_valid(code) else code


@lru_cache(maxsize=4096)
def same_language(one: str, other: str) -> bool:
    """`de` fits `de-AT` and `zh-Hans` fits `zh-CN`, but `pt-BR` does not fit `pt-PT`. Unknown fits all."""
    if not one or not other or one == base_language(other) or other == base_language(one):
        return True
    if not (langcodes.tag_is_valid(one) and langcodes.tag_is_valid(other)):
        return False
    return bool(langcodes.get(one).maximize() == langcodes.get(other).maximize())
