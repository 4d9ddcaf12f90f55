"""LibreTranslate (docs.libretranslate.com)."""

from typing import ClassVar

from broker.engines.base import Limits, Request, Result
from broker.engines.service import Service, address
from broker.faults import Fault
from broker.markup import ENTITY


class LibreTranslate(Service):
    options: ClassVar = address()
    key_variable = "LIBRETRANSLATE_API_KEY"
    limits = Limits(texts=10, size=10_000)  # ours: each operator sets their own, and it translates one text at a time
    escapes_answer = False
    fragile = ENTITY.pattern
    source_codes: ClassVar = {
        "pt-BR": "pt-BR",
        "pt": "pt",
        "zh-Hans": "zh-Hans",
        "zh-Hant": "zh-Hant",
        "no": "nb",
        "fil": "tl",
    }
    target_codes = source_codes
    faults: ClassVar = {
        r"^400 .*API key": Fault.KEY,
        r"^400 .*(is not supported|not available as a target)": Fault.LANGUAGE,
    }

    def translate(self, request: Request) -> Result:
        body = {
            "q": request.texts,
            "source": request.source,
            "target": request.target,
            "format": "html" if request.marked else "text",
        }
        return Result(
            self.post("/translate", json=body | ({"api_key": self.key} if self.key else {}))["translatedText"]
        )
