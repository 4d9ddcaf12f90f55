"""Using a page's forms as a browser does, and checking that anyone can use the page."""

from functools import cache

from axe_playwright_python.sync_playwright import Axe

from tests.harness import parsed

PHONE, LAPTOP = 390, 1024
_BEYOND_THE_KEYBOARD = """() => {
  const controls = "a[href], button, input, select, textarea, summary";
  const clickable = (part) => part.matches(controls) || part.onclick
    || (getComputedStyle(part).cursor === "pointer" && !part.closest(`${controls}, label`));
  return [...(document.querySelector(":modal") ?? document.body).querySelectorAll("*")]
    .filter((part) => part.checkVisibility() && clickable(part) && part.tabIndex !== 0)
    .map((part) => `out of the order of Tab: ${part.outerHTML.slice(0, 160)}`);
}"""


def the_form(visitor, path, action, having=None):
    """The page's first form that posts to this action and, if that is given, has this field or hidden value."""
    return next(
        form
        for form in parsed(visitor, path).forms
        if form.get("action", "").endswith(f"/{action}")
        and (having is None or having in form.xpath(".//@name | .//input[@type='hidden']/@value"))
    )


def send(visitor, form, files=None, **typed):
    return visitor.post(form.action, {**dict(form.form_values()), **typed}, files=files)


def chosen(file):
    """A `UserFile`, for Playwright's `set_input_files`."""
    return {"name": file.name, "mimeType": "application/octet-stream", "buffer": file.data}


def barriers(page, width=PHONE):
    """What keeps someone from using the page at this width: axe-core's serious findings, sideways scrolling, and
    controls that the keyboard cannot work."""
    before = page.viewport_size
    page.wait_for_load_state()
    page.set_viewport_size({"width": width, "height": 800})
    page.evaluate("new Promise(requestAnimationFrame)")  # the page's script hears of its size with the next frame
    found = [
        f"{violation['id']}: {violation['help']}: {node['html'][:160]}"
        for violation in _axe().run(page, options={"reporter": "no-passes"}).response["violations"]
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"][:3]
    ]
    if (needed := page.evaluate("document.documentElement.scrollWidth")) > width:
        found.append(f"it is {needed} px wide")
    found += page.evaluate(_BEYOND_THE_KEYBOARD)
    page.set_viewport_size(before)
    return found


@cache
def _axe():
    return Axe()
