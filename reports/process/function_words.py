"""Words that carry grammar rather than meaning."""

from collections.abc import Collection

import stop_words

from postedit.languages import base_language

PROCEDURAL = """
    's a about above across after against all along although among an and another any around as at because before behind
    below between both but by can could despite down during each either every for from he her him his how i if in into
    it its may me might must my neither no nor of off on onto or our out over per shall she should since some than that
    the their them these they this those though through to toward towards under unless until up upon us via we what
    when where whereas whether which while who whom whose why will with within without would you your
""".split()  # noqa: SIM905
"""The English words of Carl and Schaeffer's closed classes."""
_ENGLISH = {
    *PROCEDURAL,
    *"""
    also am are be been being d did do does had has have having here is just ll m more most much n't not only other re s
    so such t then there too ve very was were
    """.split(),  # noqa: SIM905
}


def function_words(language: str, text: Collection[str]) -> set[str]:
    """In lower case. For a language that is not stated, those of the one that fits the text's words best."""
    stated = base_language(language) if language else ""
    codes = [{"no": "nb"}.get(stated, stated)] if stated else stop_words.LANGUAGE_MAPPING
    # The library's English list is for search engines, and holds such words as “computer” and “fire”.
    lists = (_ENGLISH if code == "en" else set(stop_words.safe_get_stop_words(code)) for code in codes)
    return max(lists, key=lambda words: sum(word in words for word in text))
