"""Each vendor's own SDK and our adapter call the same stand-in, and must send the same request."""

import datetime

import pytest

from postedit.tags import coded
from tests.broker.engines.stand_ins import KEY

SOURCE = coded("A ⟦1⟧red⟦/1⟧ house & a tree")
XML, HTML = "A <g1>red</g1> house &amp; a tree", 'A <span id="m1">red</span> house &amp; a tree'


@pytest.fixture
def compare(stand_in, ask):
    def compare(kind, settings, call_sdk, headers):
        service = stand_in(kind)
        [output] = ask(service.spec(settings), SOURCE, pair=("en-GB", "pt-BR"))
        assert output.text == coded("A ⟦1⟧RED⟦/1⟧ HOUSE & A TREE")
        service.check_key = False
        assert "HOUSE" in call_sdk(service), "the SDK accepts the stand-in's answer"
        ours, theirs = service.calls
        for call in service.calls:
            call.query.pop("prettyPrint", None)
        assert (ours.path, ours.query, ours.body) == (theirs.path, theirs.query, theirs.body)
        for header in headers:
            assert ours.headers[header] == theirs.headers[header] is not None
        assert ours.headers.get_content_type() == theirs.headers.get_content_type()

    return compare


def test_deepl(compare):
    deepl = pytest.importorskip("deepl")

    def call(service):
        options = {
            "tag_handling": "xml",
            "tag_handling_version": "v2",
            "outline_detection": False,
            "formality": "prefer_less",
        }
        client = deepl.DeepLClient(KEY, server_url=service.url)
        return client.translate_text([XML], source_lang="en", target_lang="pt-BR", **options)[0].text

    compare("deepl", ",formality=prefer_less", call, ["Authorization"])


def test_google(compare):
    translate = pytest.importorskip("google.cloud.translate_v2")
    from google.auth.api_key import Credentials

    def call(service):
        client = translate.Client(credentials=Credentials(KEY), client_options={"api_endpoint": service.url})
        [result] = client.translate([HTML], source_language="en", target_language="pt", format_="html")
        sent = service.calls[-1].body
        for field in [field for field, value in sent.items() if value in (None, [])]:
            del sent[field]  # it spells out the options that are not set
        return result["translatedText"]

    compare("google", "", call, ["X-Goog-Api-Key"])


def test_azure(compare):
    azure = pytest.importorskip("azure.ai.translation.text")
    from azure.core.credentials import AzureKeyCredential

    def call(service):
        client = azure.TextTranslationClient(
            endpoint=service.url, credential=AzureKeyCredential(KEY), region="westeurope"
        )
        [result] = client.translate([HTML], from_language="en", to_language=["pt"], text_type="html", category="legal")
        return result.translations[0].text

    compare("azure", ",category=legal", call, ["Ocp-Apim-Subscription-Key", "Ocp-Apim-Subscription-Region"])


def test_amazon_down_to_the_signature(compare, monkeypatch):
    boto3 = pytest.importorskip("boto3")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setattr("botocore.auth.get_current_datetime", lambda: datetime.datetime(2027, 1, 1))

    def call(service):
        keys = {"aws_access_key_id": "TESTKEYID", "aws_secret_access_key": KEY}
        client = boto3.client("translate", "eu-west-1", endpoint_url=service.url, **keys)
        languages = {"SourceLanguageCode": "en", "TargetLanguageCode": "pt"}
        return client.translate_text(Text=HTML, **languages, TerminologyNames=["parts"])["TranslatedText"]

    compare("amazon", ",terminology=parts", call, ["X-Amz-Target", "X-Amz-Date", "Authorization"])


def test_modernmt(compare):
    modernmt = pytest.importorskip("modernmt")

    def call(service):
        client = modernmt.ModernMT(KEY)
        assert client._ModernMT__base_url.startswith("https://")
        client._ModernMT__base_url = service.url  # it has no option for the address
        return client.translate("en", "pt-BR", [XML], hints=[1, 2], options={"format": "text/xml"})[0].translation

    compare("modernmt", ",hints=1,2", call, ["MMT-ApiKey", "X-HTTP-Method-Override"])


def test_openai(compare):
    openai = pytest.importorskip("openai")

    def call(service):
        ours = service.calls[0].body
        messages = [{"role": "system", "content": ours["messages"][0]["content"]}, {"role": "user", "content": XML}]
        options = {"max_tokens": ours["max_tokens"], "reasoning_effort": "low", "temperature": 0.2}
        client = openai.OpenAI(api_key=KEY, base_url=service.url)
        return client.chat.completions.create(model="small", messages=messages, **options).choices[0].message.content

    compare("openai", ",temperature=0.2,effort=low", call, ["Authorization"])


def test_anthropic(compare):
    anthropic = pytest.importorskip("anthropic")

    def call(service):
        ours, client = service.calls[0].body, anthropic.Anthropic(api_key=KEY, base_url=service.url)
        options = {"system": ours["system"], "max_tokens": 900, "output_config": {"effort": "low"}}
        return (
            client.messages.create(model="small", messages=[{"role": "user", "content": XML}], **options)
            .content[-1]
            .text
        )

    compare("anthropic", ",effort=low,max_tokens=900", call, ["Authorization", "anthropic-version"])
