import re

import pytest

from postedit.tags import Kind, Tag


@pytest.fixture(scope="session")
def coded():
    """The reverse of `postedit.tags.labelled`."""

    def char(found):
        return Tag(int(found[2]), Kind.CLOSE if found[1] else Kind.ALONE if found[3] else Kind.OPEN).char

    return lambda text: re.sub(r"⟦(/?)(\d+)(/?)⟧", char, text)
