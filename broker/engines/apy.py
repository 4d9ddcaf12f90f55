"""Apertium's web service, APy (wiki.apertium.org/wiki/Apertium-apy)."""

import re
from typing import ClassVar

from broker.engines.apertium import apertium_code
from broker.engines.base import Limits, Request, Result
from broker.engines.service import Service, address
from broker.faults import Fault, ServiceError
from broker.markup import Markup


class Apy(Service):
    options: ClassVar = address()
    limits = Limits(
        texts=1, size=4000, unit="bytes"
    )  # it splits longer texts anywhere, and silently cuts very long ones
    markup = Markup.XML
    # These mark words that Apertium could not handle, and APy's own switch for them deletes the text's too.
    # The rest would be read as HTML, even in a text without tags.
    fragile = "[*#@<>&]"
    faults: ClassVar = {"^400 .*pair": Fault.LANGUAGE}

    @classmethod
    def language(cls, tag: str, *, target: bool) -> str:
        return apertium_code(tag, target=target)

    def translate(self, request: Request) -> Result:
        try:
            return self._translate(request, request.target)
        except ServiceError as error:
            if error.fault is not Fault.LANGUAGE or "_" not in request.target:
                raise
        return self._translate(request, request.target.partition("_")[0])  # not every pair has the variant

    def _translate(self, request: Request, target: str) -> Result:
        form = {"q": request.texts[0], "langpair": f"{request.source}|{target}"}
        text = self.post("/translate", data=form)["responseData"]["translatedText"]
        return Result([re.sub("[*@]|(?<!&)#", "", text)])
