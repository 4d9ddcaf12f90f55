"""People on a running server, for the tests of review and of the vendor's page."""

from tests.harness import Visitor


def translated(server, project, name="Tamara", file="job.csv"):
    """Confirms every segment, and gives the proposals by source."""
    translator = server.translator(project, name, file)
    return {
        segment["source"]: translator.post_edit(
            segment["id"], lambda text, source=segment["source"]: (text or source).replace("pump", "Pumpe")
        )["text"]
        for segment in translator.segments()
    }


def invited(server, project, name, role, **fields):
    return Visitor(server.url, server.do("invite", project, name=name, role=role, **fields)["link"])


TAGGED = b"""<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
<file original="a" source-language="en" datatype="plaintext"><body>
<trans-unit id="1"><source>Press <g id="1">Stop</g> &lt;b&gt;now</source></trans-unit></body></file></xliff>"""
