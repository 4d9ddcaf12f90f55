import pytest

from tests.cat_plugin.editor.driver import Editor


@pytest.fixture
def editor(page):
    page.set_default_timeout(30_000)
    return Editor(page)
