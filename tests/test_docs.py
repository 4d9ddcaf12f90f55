import re
import shlex
from pathlib import Path

import click
import pytest

import cat_plugin.commands
import server.commands
from docs.reference import PAGE, reference

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
PAGES = [README, ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def links(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text()):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def test_the_reference_is_up_to_date():
    assert PAGE.read_text() == reference(), "run: python -m docs.reference"


def test_the_readme_links_to_every_page():
    assert {path for path, _ in links(README)} >= set(PAGES) - {README}


def test_the_architecture_names_every_folder():
    text = (ROOT / "docs/architecture.md").read_text()
    named = {name.rstrip("/") for name in re.findall(r"`([\w/]+)`", text)}
    packages = [path.parent for path in ROOT.glob("*/__init__.py") if path.parent.name != "tests"]
    parts = [path.parent for package in packages for path in package.glob("*/__init__.py")]
    assert {folder.name for folder in packages + parts} <= named


def test_links_lead_somewhere():
    for path, anchor in (link for page in PAGES for link in links(page)):
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", [page for page in PAGES if page != PAGE], ids=lambda page: page.name)
def test_commands_in_the_docs_exist_with_their_options(page):
    mains = {"tryandsee": server.commands.main, "tryandsee-cat": cat_plugin.commands.main}
    code = "\n".join(re.findall(r"```.*?```|`[^`]+`|^    [^\n]+", page.read_text(), re.MULTILINE | re.DOTALL))
    for line in re.findall(r"(?:^ *|`)(tryandsee(?:-cat)? [^`\n|#]+)", code, re.MULTILINE):
        name, *words = shlex.split(line.rstrip("\\"))
        if not line.startswith(("tryandsee-cat --", "tryandsee --")):
            command = mains[name]
            while isinstance(command, click.Group) and words and not words[0].startswith("-"):
                command = command.get_command(click.Context(command), words.pop(0))
                assert command, line
            known = {"--help", *(flag for param in command.params for flag in param.opts + param.secondary_opts)}
            assert {word.partition("=")[0] for word in words if word.startswith("--")} <= known, line
