"""XLIFF 2's `sm` and `em`, which mark a stretch of text where an element could not: across tags or segments."""

from copy import deepcopy

from lxml import etree

from postedit.formats.xml import Element

_KEPT = "{urn:tryandsee}kept"


class KeptText:
    """Wraps what lies between `<sm translate="no"/>` and its `em`, so that it becomes one tag as a `mrk` would.

    One instance serves one side of one unit, and takes its segments in order.
    """

    def __init__(self) -> None:
        self._open: str | None = None

    def wrapped(self, content: Element) -> Element:
        """A copy of a source or target with the wrappers, or the element itself if it needs none."""
        if self._open is None and not any(map(_starts_kept_text, content.iter("{*}sm"))):
            return content
        content = deepcopy(content)
        if self._open is not None:
            content.insert(0, wrapper := self._wrapper(content, whole=False))
            wrapper.text, content.text = content.text, None
            self._fill(wrapper)
        for start in list(filter(_starts_kept_text, content.iter("{*}sm"))):
            if next(start.iterancestors(_KEPT), None) is None:
                self._open = start.get("id", "")
                start.addprevious(wrapper := self._wrapper(content, whole=True))
                self._fill(wrapper)
        return content

    def _wrapper(self, content: Element, *, whole: bool) -> Element:
        wrapper = content.makeelement(_KEPT, id=self._open or "", translate="no")
        if not whole:
            wrapper.set("canDelete", "no")
        return wrapper

    def _fill(self, wrapper: Element) -> None:
        """Move in what follows, as far as the end marker."""
        for sibling in list(wrapper.itersiblings()):
            wrapper.append(sibling)
            if any(end.get("startRef") == self._open for end in sibling.iter("{*}em")):
                wrapper.tail, sibling.tail, self._open = sibling.tail, None, None
                return
        wrapper.set("canDelete", "no")  # its end is elsewhere
        later = (end for parent in wrapper.iterancestors() for s in parent.itersiblings() for end in s.iter("{*}em"))
        if any(end.get("startRef") == self._open for end in later):
            self._open = None


def unwrap(target: Element) -> None:
    etree.strip_tags(target, _KEPT)


def _starts_kept_text(marker: Element) -> bool:
    return marker.get("translate") == "no"
