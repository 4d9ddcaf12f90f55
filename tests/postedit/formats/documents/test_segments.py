"""What holds for every kind of document: sentences, and finding a job's segments again."""

import io
import zipfile

import pytest

from postedit.errors import InputError
from postedit.files import UserFile
from postedit.formats import as_taken_in, read_job, write_job
from postedit.segments import Translation
from postedit.tags import without_tags
from tests.postedit.formats.documents.jobs import delivered, file_of, sources


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("en", ["Dr. Lee paid $3.50 on Jan. 3. ", 'He said "Stop. Now." ', "See Fig. 2, e.g. this."]),
        ("en", ["1. Open File.Txt in it. ", "Is it 😀 done? ", "Yes! it is."]),
        ("en", ["{n, plural, one {One. It is.} other {Many. They are.}}"]),
        ("de-AT", ["Am 3. Oktober kam z. B. Hr. Meier. ", "Gut."]),
        ("ja", ["これはペンです。", "「はい。そうです。」と言った。", "次！"]),
        ("hi", ["यह है। ", "वह है।"]),
    ],
)
def test_sentences_follow_the_source_language(language, sentences):
    assert sources(file_of("a.html", "".join(sentences)), language) == [each.strip() for each in sentences]


def test_the_space_between_sentences_suits_the_target():
    assert delivered(file_of("a.md", "一。**二。**"), ["One.", "Two."], "zh").data == b"One. **Two.**"
    assert delivered(file_of("a.md", "One. Two."), ["一。", "二。"]).data.decode() == "一。二。"


def written(name, content, stored):
    file = as_taken_in(file_of(name, content), dict(enumerate(stored)), complete=True)
    return write_job(file, {n: Translation(f"{n}", True) for n in range(len(stored))}).decode()


def test_a_job_keeps_the_cuts_that_an_earlier_splitter_made():
    assert written("a.html", "<p>Dr. Lee came. He left.<p>End", ["Dr.", "Lee came. He left.", "End"]) == "<p>0 1<p>2"


@pytest.mark.parametrize("stored", [["One"], ["One", "Three"], ["One", "Two", "Three"], ["Two", "One"]])
def test_translations_are_never_placed_by_guess(stored):
    with pytest.raises(InputError, match="update the agent"):
        written("a.html", "<p>One<p>Two", stored)


def test_markdown_that_was_taken_in_as_plain_text_is_delivered_so():
    assert written("a.md", "# Top\n\n```\nsleep 5\n```\n", ["# Top", "```", "sleep 5", "```"]) == "0\n\n1\n2\n3\n"
    assert written("a.md", "One line\nand more.\n", ["One line", "and more."]) == "0\n1\n"


def test_a_draft_that_is_empty_leaves_the_source():
    assert write_job(file := file_of("a.md", "One"), {0: Translation("", False)}) == file.data


def test_real_documents_come_back_equal_or_whole(shared):
    paths = [path for path in sorted(shared.glob("documents/*/*")) if path.suffix != ".sdlppx"]
    assert len(paths) >= 33
    for file in map(UserFile.open, paths):
        before = sources(file)
        assert delivered(file, []).data == file.data
        result = delivered(file, str.upper)
        assert "".join(sources(result)).replace(" ", "") == "".join(before).upper().replace(" ", ""), file.name
        if file.suffix == ".docx":
            old, new = (zipfile.ZipFile(io.BytesIO(each.data)) for each in (file, result))
            assert new.namelist() == old.namelist()
            changed = [name for name in old.namelist() if old.read(name) != new.read(name)]
            assert all(
                name.startswith(("word/doc", "word/head", "word/foot", "word/end", "word/comm")) for name in changed
            )
        else:
            assert delivered(file, before, target_lang="").data == file.data
        assert all(without_tags(segment.source).strip() for segment in read_job(file).segments)
