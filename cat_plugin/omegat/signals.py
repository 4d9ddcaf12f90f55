"""What the plugin reports: raw happenings in OmegaT, with nothing inferred."""

from msgspec import Struct


class Stored(Struct):
    """A translation in OmegaT's project. One is reported whenever its text has changed."""

    entry: int
    text: str | None
    changed: int = 0
    """When it was stored. 0 for one that OmegaT took from the source file."""


class Entry(Struct):
    number: int
    file: str
    source: str


class Tick(Struct, tag_field="kind", tag=str.lower):
    """Only time has passed. Every signal has the computer's clock and a monotonic one."""

    at: int
    ms: int


class Loaded(Tick):
    folder: str
    target_lang: str
    entries: list[Entry]
    stored: list[Stored]


class Project(Tick):
    event: str


class Activated(Tick):
    entry: int
    field: str
    stored: list[Stored]


class Scanned(Tick):
    """The whole project was searched for changed translations."""

    stored: list[Stored]


class Changed(Tick):
    field: str
    cause: str
    """The class of the AWT event during which the text changed."""


class Replaced(Tick):
    """The plugin carried out a `replace` command."""

    field: str


class Pressed(Tick):
    key: str
    """As Swing spells it: `ctrl pressed V`."""


class Clicked(Tick):
    pass


class Window(Tick):
    name: str
    """The active window: `main`, the class of another of OmegaT's, or empty."""


class Menu(Tick):
    command: str


class Searched(Tick):
    query: str


class MtPane(Tick):
    """The text in OmegaT's own machine translation pane changed."""

    showing: bool
    length: int


class Chosen(Tick):
    """An item of our menu, or a button of our dialog."""

    command: str


class Signals(Struct):
    run: str
    batch: int
    """Counts from 0 within the run."""
    signals: list[
        Tick
        | Loaded
        | Project
        | Activated
        | Scanned
        | Changed
        | Replaced
        | Pressed
        | Clicked
        | Window
        | Menu
        | Searched
        | MtPane
        | Chosen
    ]
    busy_ns: int = 0
    """Time that the plugin has spent on the editor's thread."""
