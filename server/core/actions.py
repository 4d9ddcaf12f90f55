"""What a manager can do. Each action is one function, from which its form handler, HTTP call and command follow.

Its keyword parameters are its fields, checked against their annotations. Its docstring is its help.
"""

import inspect
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, get_args, get_origin, get_type_hints

import msgspec
from sqlmodel import Session
from werkzeug.exceptions import Forbidden, NotFound

from postedit.errors import InputError
from postedit.files import UserFile
from server.core import access
from server.core.collecting import collecting_briefly
from server.core.services import Services
from server.store import hold_trials, lock_project
from server.store.tables import Account, Project

_Function = TypeVar("_Function", bound=Callable[..., Any])
_ACTIONS: dict[str, "Action"] = {}
_BOUNDS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}

Name = Annotated[str, msgspec.Meta(max_length=200, pattern=r"^[^\x00-\x1f]*[^\s\x00-\x1f][^\x00-\x1f]*\Z")]
NameOrNothing = Annotated[str, msgspec.Meta(max_length=200, pattern=r"^[^\x00-\x1f]*\Z", extra={"may_be_empty": True})]
"""For a setting that can be cleared. In any other field, empty text counts as not given."""
Number = Annotated[int, msgspec.Meta(ge=1, lt=2**31)]


class Done(msgspec.Struct, omit_defaults=True):
    message: str
    project: int | None = None
    projects: list[int] = []
    """All that were created. `project` is the first."""
    link: str | None = None
    """Shown this once."""
    warning: str = ""


class Question(NamedTuple):
    """What the pages ask before an action that cannot be undone. Commands and HTTP calls do not ask."""

    title: str
    consequence: str
    answer: str
    """The label of the button that goes ahead."""


class FileWithWarning(UserFile):
    """A download that lacks something. The command and the pages pass the warning on."""

    warning: str

    @classmethod
    def about(cls, file: UserFile, warning: str) -> "FileWithWarning":
        warned = cls(*file)
        warned.warning = warning
        return warned


@dataclass
class Scope:
    """Who asks for an action, and of which project. Read files and call services before `writing`, not in it."""

    services: Services
    account: Account
    checked: Project | None = None
    """The project as it was when access was checked."""
    shared: Session | None = None
    """The one transaction of a command that takes several actions."""
    on_page: bool = False
    """Whether the reply is for a page, and so should name no command."""

    @classmethod
    @contextmanager
    def of_administrator(cls, services: Services) -> Iterator[tuple["Scope", Session]]:
        """For a command that takes several actions, all or none."""
        with services.store.write(long=True) as db:
            yield cls(services, access.first_administrator(db), shared=db), db

    @property
    def project(self) -> Project:
        """For its languages and other things that never change. Take the rest from `reading` or `writing`."""
        assert self.checked is not None
        return self.checked

    def view(self) -> AbstractContextManager[Session]:
        """One consistent view, for an action that is on no project."""
        return nullcontext(self.shared) if self.shared else self.services.store.read()

    def transaction(self) -> AbstractContextManager[Session]:
        """All or nothing, for an action that is on no project."""
        return nullcontext(self.shared) if self.shared else self.services.store.write(long=True)

    @contextmanager
    def reading(self) -> Iterator[tuple[Session, Project]]:
        with self.view() as db:
            yield db, db.get_one(Project, self.project.id)

    @contextmanager
    def writing(self, other_trials: Collection[int] = ()) -> Iterator[tuple[Session, Project]]:
        """Locks the project, and marks its trial's reports as stale. Name any other trials that will be locked."""
        with self.transaction() as db:
            if other_trials:
                hold_trials(db, [self.project.trial_id, *other_trials])
            project = lock_project(db, self.project.id)
            project.trial.revision += 1
            yield db, project


@dataclass(frozen=True)
class Field:
    name: str
    annotation: Any
    default: Any
    """`msgspec.NODEFAULT` if the field is required."""

    @property
    def is_file(self) -> bool:
        return any(part is UserFile for part in self.parts)

    @property
    def is_list(self) -> bool:
        return any(get_origin(part) is list for part in self.parts)

    @property
    def may_be_empty(self) -> bool:
        return any(isinstance(part, msgspec.Meta) and (part.extra or {}).get("may_be_empty") for part in self.parts)

    @property
    def choices(self) -> list[str]:
        return [choice for part in self.parts if get_origin(part) is Literal for choice in get_args(part)]

    @property
    def wanted(self) -> str:
        """What it takes, in words."""
        if self.choices:
            return " or ".join(map(str, self.choices))
        if bool in self.parts:
            return "true or false"
        limits = {
            name: limit
            for part in self.parts
            if isinstance(part, msgspec.Meta)
            for name in (*_BOUNDS, "max_length")
            if (limit := getattr(part, name)) is not None
        }
        if int in self.parts or float in self.parts:
            bounds = " and ".join(f"{words} {limits[name]:,}" for name, words in _BOUNDS.items() if name in limits)
            return f"a {'number' if float in self.parts else 'whole number'}{bounds and ' that is '}{bounds}"
        return f"one line of text, of {limits['max_length']:,} characters at most" if "max_length" in limits else "text"

    @cached_property
    def parts(self) -> list[Any]:
        """The annotation and all that is nested in it."""
        parts = [self.annotation]
        for part in parts:
            parts.extend(get_args(part))
        return parts


@dataclass(frozen=True)
class Action:
    name: str
    function: Callable[..., Any]
    reads: bool
    on_project: bool
    administrator: bool
    asks: Question | Callable[..., Question | None] | None

    @property
    def help(self) -> str:
        return inspect.getdoc(self.function) or ""

    @property
    def downloads(self) -> bool:
        return get_type_hints(self.function)["return"] is UserFile

    @cached_property
    def fields(self) -> list[Field]:
        hints = get_type_hints(self.function, include_extras=True)
        return [
            Field(name, hints[name], msgspec.NODEFAULT if parameter.default is parameter.empty else parameter.default)
            for name, parameter in inspect.signature(self.function).parameters.items()
            if parameter.kind is parameter.KEYWORD_ONLY
        ]

    def run(
        self,
        services: Services,
        account: Account,
        project_id: int | None,
        given: Mapping[str, Any],
        *,
        on_page: bool = False,
    ) -> Any:
        """Check access and the fields, then call the function. Numbers and truth values may come as text."""
        scope = replace(self._scope(services, account, project_id), on_page=on_page)
        with collecting_briefly():
            result = self.function(scope, **self._checked(given))
        if self.asks:  # what cannot be undone should not linger in the database's files
            services.store.scrub()
        return result

    def question(
        self, services: Services, account: Account, project_id: int | None, given: Mapping[str, Any]
    ) -> Question | None:
        """What to ask before running it with these fields, if anything."""
        if self.asks is None:
            return None
        scope = self._scope(services, account, project_id)
        fields = {field.name: field.default for field in self.fields} | self._checked(given)
        if isinstance(self.asks, Question):
            return Question(*(text.format_map(fields) for text in self.asks))
        return self.asks(scope, **fields)

    def _scope(self, services: Services, account: Account, project_id: int | None) -> Scope:
        scope = Scope(services, account)
        if self.on_project:
            with services.store.read() as db:
                scope.checked = access.managed_project(db, account, project_id or 0)
            if scope.checked is None:
                raise NotFound("There is no such project, or it is not yours.")
        if self.administrator and not account.administrator:
            raise Forbidden("Only an administrator can do this.")
        return scope

    def _checked(self, given: Mapping[str, Any]) -> dict[str, Any]:
        if unknown := given.keys() - {field.name for field in self.fields}:
            raise InputError(f"{self.name} has no field named “{min(unknown)}”.")
        arguments = {}
        for wanted in self.fields:
            value, label = given.get(wanted.name), wanted.name.replace("_", " ")
            if value is None or (value == "" and not wanted.may_be_empty) or (value == [] and wanted.is_file):
                if wanted.default is msgspec.NODEFAULT:
                    advice = "Choose at least one." if wanted.is_list else "This is needed."
                    raise InputError(f"Give the {label}.", field=wanted.name, on_page=advice)
            elif wanted.is_file:
                if not all(isinstance(file, UserFile) for file in (value if isinstance(value, list) else [value])):
                    raise InputError(f"Send the {label} as an upload, in multipart/form-data.")
                arguments[wanted.name] = value
            else:
                try:
                    arguments[wanted.name] = msgspec.convert(value, wanted.annotation, strict=False)
                except msgspec.ValidationError:
                    advice = f"Give {'a list, each ' if wanted.is_list else ''}{wanted.wanted}."
                    message = f"“{str(value)[:60]}” cannot be the {label}. {advice}"
                    raise InputError(message, field=wanted.name, on_page=advice) from None
        return arguments


def action(
    *,
    reads: bool = False,
    on_project: bool = True,
    administrator: bool = False,
    asks: Question | Callable[..., Question | None] | None = None,
) -> Callable[[_Function], _Function]:
    """Register `function(scope, *, fields...)`. It returns a `Done`, a `UserFile` to download, or data.

    `asks` is for what cannot be undone: a question with `{field}` in its texts, or a function of the same scope and
    fields that gives one, or None if nothing would be lost. An action with an upload cannot ask.
    """

    def register(function: _Function) -> _Function:
        name = function.__name__.replace("_", "-")
        _ACTIONS[name] = Action(name, function, reads, on_project, administrator, asks)
        return function

    return register


def all_actions() -> Mapping[str, Action]:
    """Those of the features that have been imported: `server.features` imports them all."""
    return _ACTIONS
