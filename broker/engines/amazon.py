"""Amazon Translate. botocore signs the requests."""

import base64
import csv
import io
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

from broker.engines.base import Limits, Request, Result, Setting, missing_extra, secret
from broker.engines.glossaries import Entries, Glossaries, one_line
from broker.engines.service import ServiceWithContext, address
from broker.faults import Fault
from postedit.context import SegmentContext, TermInUse

_USUAL_URL = "https://translate.{region}.amazonaws.com"
_API = "AWSShineFrontendService_20170701"


class Amazon(ServiceWithContext):
    options: ClassVar = {
        **address(_USUAL_URL),
        "region": Setting("The AWS region, such as eu-west-1.", form="region", required=True, affects_output=False),
        "terminology": Setting("The name of a custom terminology.", form="word"),
        "formality": Setting("The tone, in languages that have one.", choices=("FORMAL", "INFORMAL")),
    }
    key_variable = "AWS_SECRET_ACCESS_KEY"
    hosted = True
    limits = Limits(texts=1, size=10_000, unit="bytes")
    concurrency = 8
    source_codes: ClassVar = {"zh-Hant": "zh-TW", "nb": "no", "fil": "tl", "fa-AF": "fa-AF"}
    target_codes: ClassVar = {**source_codes, "pt-BR": "pt", "pt": "pt-PT", "fr-CA": "fr-CA", "es-MX": "es-MX"}
    faults: ClassVar = {
        "Throttling|TooManyRequests": Fault.BUSY,
        r"\bLimitExceededException|SubscriptionRequired": Fault.QUOTA,
        "UnrecognizedClient|Signature|ExpiredToken|AccessDenied": Fault.KEY,
        "UnsupportedLanguagePair|LanguageCode": Fault.LANGUAGE,
        "ResourceNotFound": Fault.SETUP,
    }
    context_settings = ("terms",)
    bills_context = False
    own_glossary = "terminology"

    def __init__(self, settings: Mapping[str, str]) -> None:
        try:
            from botocore.auth import SigV4Auth
            from botocore.credentials import Credentials
        except ImportError:
            raise missing_extra("amazon") from None
        self._key_id, self._token = secret("AWS_ACCESS_KEY_ID"), secret("AWS_SESSION_TOKEN", required=False)
        super().__init__(settings)
        self._signer = SigV4Auth(Credentials(self._key_id, self.key, self._token), "translate", settings["region"])
        self._glossaries = Glossaries(self)

    def url(self) -> str:
        return self.settings["url"].format_map(self.settings).rstrip("/") + "/"

    def secrets(self) -> list[str]:
        return [self.key, self._key_id, self._token]

    @classmethod
    def payload(cls, request: Request, contexts: Sequence[SegmentContext], settings: Mapping[str, str]) -> Any:
        """In place of the name of our terminology stand the entries that it must have."""
        body: dict[str, object] = {
            "Text": request.texts[0],
            "SourceLanguageCode": request.source,
            "TargetLanguageCode": request.target,
        }
        if terminology := settings["terminology"] or _entries(contexts[0]):
            body["TerminologyNames"] = [terminology]
        if settings["formality"]:
            body["Settings"] = {"Formality": settings["formality"]}
        return body

    @classmethod
    def usable_term(cls, term: TermInUse) -> TermInUse | None:
        return term.verbatim()

    @classmethod
    def added_by(cls, context: SegmentContext, text: str) -> str:
        return "".join(source + target for source, target in _entries(context).items())

    def translate_in_context(self, request: Request, contexts: Sequence[SegmentContext]) -> Result:
        body = self.payload(request, contexts, self.settings)

        def translate_with(name: str) -> Any:
            return self._call("TranslateText", body | {"TerminologyNames": [name]})

        if entries := _entries(contexts[0]):
            reply = self._glossaries.use(contexts[0].edition, request, entries, translate_with)
        else:
            reply = self._call("TranslateText", body)
        return Result([reply.json()["TranslatedText"]])

    def create_glossary(self, name: str, request: Request, entries: Entries) -> str:
        table = io.StringIO()
        csv.writer(table, lineterminator="\n").writerows([(request.source, request.target), *entries.items()])
        data = {"File": base64.b64encode(table.getvalue().encode()).decode(), "Format": "CSV"}
        self._call("ImportTerminology", {"Name": name, "MergeStrategy": "OVERWRITE", "TerminologyData": data})
        return name

    def delete_glossary(self, id_: str) -> None:
        self._call("DeleteTerminology", {"Name": id_})

    def list_glossaries(self) -> Iterator[tuple[str, str]]:
        for terminology in (
            self._call("ListTerminologies", {"MaxResults": 500}).json().get("TerminologyPropertiesList", ())
        ):
            yield terminology["Name"], terminology["Name"]

    def close(self) -> None:
        self._glossaries.close()
        super().close()

    def _call(self, operation: str, body: Mapping[str, object]) -> Any:
        from botocore.awsrequest import AWSRequest

        headers = {"Content-Type": "application/x-amz-json-1.1", "X-Amz-Target": f"{_API}.{operation}"}
        signed = AWSRequest("POST", self.url(), headers, json.dumps(body).encode())
        self._signer.add_auth(signed)
        return self.client.send("POST", data=signed.data, headers=dict(signed.headers))


def _entries(context: SegmentContext) -> Entries:
    """Amazon replaces only what is spelt exactly so, case included."""
    return {term.written: one_line(term.targets[0]) for term in context.terms}
