"""The one error that users are meant to read."""


class InputError(Exception):
    """Something that a user gave us cannot be used. The message names it, the cause and what to do."""

    def __init__(self, message: object = "", *, field: str = "", on_page: str = "") -> None:
        super().__init__(message)
        self.field = field
        """The action's field that it is about. A form shows the message there."""
        self.on_page = on_page or str(message)
        """The message for a form, where the other one speaks of options or commands."""


def missing_extra(extra: str) -> str:
    return f"This needs more packages. In tryandsee’s folder, run: pip install '.[{extra}]'"
