"""LibreTranslate's API, which Weblate speaks. The API key is the translator's token."""

from collections.abc import Callable
from functools import cache
from typing import Annotated

from flask import Blueprint, Response, request
from msgspec import Meta, Struct, ValidationError, convert

from cat_plugin.gateways.suggester import MAX_TEXTS, Suggester
from cat_plugin.wire import MAX_REQUEST_BYTES, body, reply
from postedit.errors import InputError
from postedit.events import Name, Text

PREFIX = "/gateways/libretranslate"


class _Request(Struct):
    q: Text | Annotated[list[Text], Meta(max_length=MAX_TEXTS)]
    source: Name
    target: Name
    api_key: str = ""


def add_routes(routes: Blueprint, suggester_for_key: Callable[[str], Suggester]) -> None:
    @routes.get(f"{PREFIX}/languages")
    def locales() -> Response:
        return reply(_languages())

    @routes.post(f"{PREFIX}/translate")
    def translate_texts() -> Response:
        asked = _request()
        texts = [asked.q] if isinstance(asked.q, str) else asked.q
        source = "" if asked.source == "auto" else asked.source
        found = suggester_for_key(asked.api_key).suggest(texts, source, asked.target)
        return reply({"translatedText": found[0] if isinstance(asked.q, str) else found})


def _request() -> _Request:
    """LibreTranslate takes JSON or a form, as older Weblate sends."""
    request.max_content_length = MAX_REQUEST_BYTES
    request.get_data()  # kept, or looking for a form would use up JSON that came labelled as one
    if not (texts := request.values.getlist("q")):
        return body(_Request)
    try:
        return convert({**request.values.to_dict(), "q": texts if len(texts) > 1 else texts[0]}, _Request)
    except ValidationError as error:
        raise InputError(f"The form cannot be read: {error}.") from None


@cache
def _languages() -> list[dict[str, str]]:
    """This call carries no key, so it names every locale and tells nothing of any project."""
    from babel.localedata import locale_identifiers

    names = {name.replace("_", "-") for name in locale_identifiers()} | {"zh-CN", "zh-TW"}
    return [{"code": name, "name": name} for name in sorted(names)]
