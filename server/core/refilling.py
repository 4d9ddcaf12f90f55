"""Puts what was typed back into a page's form, with a message at the field that it is about."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urljoin, urlsplit

from lxml import html

BOOKKEEPING = ("csrf_token", "_page", "_once", "_sure")
"""The fields that a form sends for the server's own use."""
_Element = Any  # lxml's stubs lack the form classes
_MESSAGE_ID = "form-message"


@dataclass(frozen=True)
class Sent:
    """A form as it came in."""

    page: str
    address: str
    values: Mapping[str, Sequence[str]]
    uploads: Mapping[str, Sequence[str]]
    """The files' names, by field."""


def refilled(page: str, sent: Sent, message: str, field: str = "", category: str = "error") -> str:
    """The page with the sent form as it was. If that has no fields or is gone, the message stands at the top."""
    document: _Element = html.document_fromstring(page)
    note: _Element = html.Element("p", id=_MESSAGE_ID, role="alert" if category == "error" else "status")
    note.text = message
    note.set("class", f"notice lines {category}")
    form = next((form for form in document.forms if _is_sender(form, sent)), None)
    controls = [] if form is None else [control for control in _controls(form) if control.get("type") != "hidden"]
    for place, control in enumerate(controls):
        namesakes_before = sum(other.name == control.name for other in controls[:place])
        _fill(control, sent.values.get(control.name, ()), namesakes_before)
    if category == "error" and (culprit := _culprit(controls, sent, message, field)) is not None:
        _put_at_field(note, culprit)
    else:
        note.attrib.update({"tabindex": "-1", "autofocus": ""})
        if controls and form is not None:
            form.insert(0 if category == "error" else len(form), note)
        else:
            document.get_element_by_id("messages").append(note)
    for fold in note.iterancestors("details"):
        fold.set("open", "")
    document.body.set("data-address", sent.page)
    return str(html.tostring(document, encoding="unicode", doctype="<!doctype html>"))


def _controls(form: _Element) -> Iterator[_Element]:
    return (control for control in form.inputs if control.name and control.name not in BOOKKEEPING)


def _is_sender(form: _Element, sent: Sent) -> bool:
    """Forms that post to one address differ in their fields, or in the values of their hidden ones."""
    controls, addresses = list(_controls(form)), [form.get("action", ""), *form.xpath(".//@formaction")]
    names = {control.name for control in controls} | set(form.xpath(".//button/@name"))
    visible = {control.name for control in controls if control.get("type") != "hidden"}
    return (
        any(urlsplit(urljoin(sent.page, address)).path == sent.address for address in addresses)
        and {*sent.values, *sent.uploads} <= {*names, *BOOKKEEPING, *_query_names(form, sent.page)}
        and all(
            control.value in sent.values.get(control.name, ()) for control in controls if control.name not in visible
        )
    )


def _query_names(form: _Element, page: str) -> set[str]:
    return {pair.partition("=")[0] for pair in urlsplit(urljoin(page, form.get("action", ""))).query.split("&")}


def _fill(control: _Element, values: Sequence[str], place: int) -> None:
    if control.get("type") in ("checkbox", "radio"):
        control.checked = control.get("value", "on") in values
    elif control.tag == "select":
        for option in control.iter("option"):
            option.attrib.pop("selected", None)
            if option.get("value", option.text) in (values if control.multiple else values[place : place + 1]):
                option.set("selected", "")
    elif control.get("type") not in ("password", "file") and place < len(values):
        # lxml refuses control characters, which no field can show anyway.
        control.value = "".join(char for char in values[place] if char >= " " or char in "\t\n")


def _culprit(controls: Sequence[_Element], sent: Sent, message: str, field: str) -> _Element | None:
    """The field that was named; or else the only one whose file or value the message cites, or the only one."""
    if field:
        return next((control for control in controls if control.name == field), None)
    cited = [
        control
        for control in controls
        if any(name in message for name in sent.uploads.get(control.name, ()))
        or any(f"“{value.strip()}”" in message for value in sent.values.get(control.name, ()))
    ]
    suspects = cited or [control for control in controls if control.get("type") != "checkbox"]
    return suspects[0] if len(suspects) == 1 else None


def _put_at_field(note: _Element, control: _Element) -> None:
    described_by = f"{_MESSAGE_ID} {control.get('aria-describedby', '')}".strip()
    control.attrib.update({"aria-invalid": "true", "aria-describedby": described_by, "autofocus": ""})
    label = next(control.iterancestors("label"), control)
    label.addprevious(both := html.Element("div", {"class": "refused"}))
    both.extend([label, note])
