// What only a script can add to the server's forms. They all work without it.

// A refused form comes back under the address that it was sent to. Reloading must not send it again.
if (document.body.dataset.address) history.replaceState(null, "", document.body.dataset.address);

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  // The second click of a double click may land on the next page's button.
  if (button?.form?.method === "post" && event.detail > 1) event.preventDefault();
  if (button?.dataset.copy) {
    const field = document.getElementById(button.dataset.copy);
    field.select();
    // navigator.clipboard is missing on plain HTTP.
    if (document.execCommand("copy")) button.textContent = "Copied";
  }
});

document.addEventListener("submit", async (event) => {
  const form = event.target;
  const chosen = [...form.querySelectorAll("[type=file]")].filter((field) => field.files.length);
  if (event.defaultPrevented || !chosen.length) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  try {
    await upload(form, event.submitter, chosen);
  } catch {
    form.submit(); // so that the browser says what is wrong
  }
});

// No server can fill in a file field, so the fields themselves move into the page that comes back.
async function upload(form, button, chosen) {
  const address = button?.getAttribute("formaction") ?? form.getAttribute("action") ?? location.href;
  const reply = await fetch(address, { method: "POST", body: new FormData(form, button), headers: { "X-Sent-By": "script" } });
  if (reply.status === 204) {
    const next = new URL(reply.headers.get("Location"), location);
    return next.href === location.href.split("#")[0] ? location.reload() : location.assign(next);
  }
  const main = new DOMParser().parseFromString(await reply.text(), "text/html").querySelector("main");
  if (!main) throw new Error("The reply is none of our pages."); // a proxy's, say, to a file that is too large
  document.querySelector("main").replaceWith(main);
  const message = document.getElementById("form-message");
  for (const field of chosen) {
    const again = message?.closest("form")?.elements[field.name];
    if (again) again.files = field.files;
  }
  document.querySelector("[autofocus]")?.focus();
}

// A table that is wider than the window scrolls, so the keyboard must be able to reach it.
function reachWideParts() {
  for (const part of document.querySelectorAll(".scroll, table, pre")) {
    if (part.scrollWidth > part.clientWidth) part.tabIndex = 0;
  }
}
reachWideParts();
addEventListener("resize", reachWideParts);
document.addEventListener("toggle", reachWideParts, true);
