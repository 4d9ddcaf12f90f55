"""Each vendor's own SDK and our adapter call the same stand-in, and must send the same request."""

import datetime

import pytest

from postedit.context import Edition, Match, Passage, SegmentContext, TermInUse
from postedit.tags import coded
from tests.broker.engines.stand_ins import KEY

SOURCE = coded("A ⟦1⟧red⟦/1⟧ house & a tree")
XML, HTML = "A <g1>red</g1> house &amp; a tree", 'A <span id="m1">red</span> house &amp; a tree'
CONTEXT = SegmentContext(
    terms=(TermInUse("tree", "tree", ("árvore",)),),
    matches=(Match(60, "A blue house", "Uma casa azul"),),
    before=("Look.",),
    after=("Both are old.",),
    note="A caption",
    instructions="Be brief.",
    max_chars=40,
    edition=Edition("acme", "1"),
)


def halves(calls):
    return calls[: len(calls) // 2], calls[len(calls) // 2 :]


def assert_same(ours, theirs, headers):
    assert (ours.method, ours.path, ours.query, ours.body) == (theirs.method, theirs.path, theirs.query, theirs.body)
    for header in headers:
        assert ours.headers[header] == theirs.headers[header] is not None
    assert ours.headers.get_content_type() == theirs.headers.get_content_type()


@pytest.fixture
def compare(stand_in, ask):
    def compare(kind, settings, call_sdk, headers, tree="TREE"):
        service = stand_in(kind)
        [output] = ask(service.spec(settings), Passage(SOURCE, CONTEXT), pair=("en-GB", "pt-BR"))
        assert output.text == coded(f"A ⟦1⟧RED⟦/1⟧ HOUSE & A {tree}")
        service.check_key = False
        assert "HOUSE" in call_sdk(service), "the SDK accepts the stand-in's answer"
        for call in service.calls:
            call.query.pop("prettyPrint", None)
        for ours, theirs in zip(*halves(service.calls), strict=True):
            assert_same(ours, theirs, headers)
        for ours, theirs in zip(*halves(service.account.calls), strict=True):
            assert_same(ours, theirs, headers)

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


@pytest.fixture
def amazon_client(monkeypatch):
    boto3 = pytest.importorskip("boto3")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setattr("botocore.auth.get_current_datetime", lambda: datetime.datetime(2027, 1, 1))
    keys = {"aws_access_key_id": "TESTKEYID", "aws_secret_access_key": KEY}
    return lambda service: boto3.client("translate", "eu-west-1", endpoint_url=service.url, **keys)


def test_amazon_down_to_the_signature(compare, amazon_client):
    def call(service):
        client = amazon_client(service)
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


def test_deepl_with_a_glossary_and_context(compare):
    deepl = pytest.importorskip("deepl")

    def call(service):
        client = deepl.DeepLClient(KEY, server_url=service.url)
        [(id_, name)] = service.account.names.items()
        service.account.glossaries.clear()
        client.list_multilingual_glossaries()
        entries = deepl.api_data.MultilingualGlossaryDictionaryEntries("en", "pt-BR", {"tree": "árvore"})
        made = client.create_multilingual_glossary(name, [entries])
        service.account.glossaries[id_] = service.account.glossaries[made.glossary_id]
        options = {"tag_handling": "xml", "tag_handling_version": "v2", "outline_detection": False, "glossary": id_}
        around = "A caption\nLook.\nBoth are old."
        return client.translate_text([XML], source_lang="en", target_lang="pt-BR", context=around, **options)[0].text

    compare("deepl", ",terms=yes,neighbours=1,notes=yes", call, ["Authorization"], tree="ÁRVORE")


def test_azure_with_its_dynamic_dictionary(compare):
    azure = pytest.importorskip("azure.ai.translation.text")
    from azure.core.credentials import AzureKeyCredential

    def call(service):
        client = azure.TextTranslationClient(endpoint=service.url, credential=AzureKeyCredential(KEY))
        text = HTML.replace("tree", '<mstrans:dictionary translation="árvore">tree</mstrans:dictionary>')
        return (
            client.translate([text], from_language="en", to_language=["pt"], text_type="html")[0].translations[0].text
        )

    compare("azure", ",terms=yes", call, ["Ocp-Apim-Subscription-Key"], tree="ÁRVORE")


def test_amazon_with_a_terminology(compare, amazon_client):
    def call(service):
        client = amazon_client(service)
        [name] = service.account.glossaries
        client.list_terminologies(MaxResults=500)
        data = {"File": "en,pt\ntree,árvore\n".encode(), "Format": "CSV"}
        client.import_terminology(Name=name, MergeStrategy="OVERWRITE", TerminologyData=data)
        languages = {"SourceLanguageCode": "en", "TargetLanguageCode": "pt"}
        return client.translate_text(Text=HTML, **languages, TerminologyNames=[name])["TranslatedText"]

    compare("amazon", ",terms=yes", call, ["X-Amz-Target", "Authorization"], tree="ÁRVORE")


def test_modernmt_with_a_context_vector(compare):
    modernmt = pytest.importorskip("modernmt")

    def call(service):
        client = modernmt.ModernMT(KEY)
        assert client._ModernMT__base_url.startswith("https://")
        client._ModernMT__base_url = service.url
        vector = client.get_context_vector("en", "pt-BR", "Look.\nBoth are old.", hints=[4])
        return client.translate("en", "pt-BR", [XML], context_vector=vector, options={"format": "text/xml"})[
            0
        ].translation

    compare("modernmt", ",hints=4,neighbours=2", call, ["MMT-ApiKey", "X-HTTP-Method-Override"])


REFERENCE = (
    '{"text_before": ["Look."], "text_after": ["Both are old."], '
    '"earlier_translations": [{"source": "A blue house", "translation": "Uma casa azul"}], '
    '"glossary": [{"term": "tree", "use": ["árvore"]}], "note": "A caption", "max_characters": 40}'
)
ALL = ",terms=yes,matches=3,neighbours=1,notes=yes,max_tokens=500"


def briefed(ours):
    return [{"role": "user", "content": REFERENCE}, ours["messages"][-2], {"role": "user", "content": XML}]


def test_openai_with_context(compare):
    openai = pytest.importorskip("openai")

    def call(service):
        ours, client = service.calls[0].body, openai.OpenAI(api_key=KEY, base_url=service.url)
        messages = [{"role": "system", "content": ours["messages"][0]["content"]}, *briefed(ours)]
        return (
            client.chat.completions.create(model="small", messages=messages, max_tokens=500).choices[0].message.content
        )

    compare("openai", ALL, call, ["Authorization"])


def test_anthropic_with_context_and_a_cached_style_guide(compare):
    anthropic = pytest.importorskip("anthropic")

    def call(service):
        ours, client = service.calls[0].body, anthropic.Anthropic(api_key=KEY, base_url=service.url)
        prompt = ours["system"][0]["text"]
        assert '"Be brief."' in prompt
        system = [{"type": "text", "text": prompt, "cache_control": {"type": "ephemeral"}}]
        options = {"system": system, "max_tokens": 500, "thinking": {"type": "disabled"}}
        return client.messages.create(model="small", messages=briefed(ours), **options).content[-1].text

    compare("anthropic", f"{ALL},effort=none", call, ["Authorization", "anthropic-version"])
