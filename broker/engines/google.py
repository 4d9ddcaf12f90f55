"""Google Cloud Translation, Basic (v2): the edition that takes an API key."""

from typing import ClassVar

from broker.engines.base import Limits, Request, Result
from broker.engines.service import Service, address
from broker.faults import Fault


class Google(Service):
    options: ClassVar = address("https://translation.googleapis.com")
    key_variable = "GOOGLE_TRANSLATE_API_KEY"
    hosted = True
    limits = Limits(texts=128, size=99_000, unit="JSON bytes")  # the whole body may take 100 KB
    source_codes: ClassVar = {
        "zh-Hans": "zh-CN",
        "zh-Hant": "zh-TW",
        "nb": "no",
        "fil": "tl",
        "kmr": "ku",
        "ku-Arab": "ckb",
    }
    target_codes: ClassVar = {**source_codes, "pt-BR": "pt", "pt": "pt-PT", "fr-CA": "fr-CA"}
    faults: ClassVar = {
        "^403 .*Rate ?Limit ?Exceeded": Fault.BUSY,
        "^403 .*(Daily ?Limit ?Exceeded|billing)": Fault.QUOTA,
        "^403 .*(accessNotConfigured|SERVICE_DISABLED)": Fault.SETUP,
        "^400 .*API.key": Fault.KEY,
        "^400 .*(language|Invalid Value)": Fault.LANGUAGE,
    }

    def translate(self, request: Request) -> Result:
        body = {
            "q": request.texts,
            "source": request.source,
            "target": request.target,
            "format": "html" if request.marked else "text",
        }
        # In a header, not the query, the key stays out of proxies' logs.
        reply = self.post("/language/translate/v2", json=body, headers={"X-Goog-Api-Key": self.key})
        return Result([item.get("translatedText", "") for item in reply["data"]["translations"]])
