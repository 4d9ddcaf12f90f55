export const byId = (id) => document.getElementById(id);

/** Children that are strings stay text, whatever they hold. */
export function element(name, properties = {}, ...children) {
  const node = Object.assign(document.createElement(name), properties);
  node.append(...children);
  return node;
}

export const button = (label, onclick, className = "") =>
  element("button", { type: "button", onclick, className }, label);

/** The properties of an element that holds "source" or "target" text. */
export const language = (job, side) => ({ lang: job[`${side}_lang`], dir: job[`${side}_rtl`] ? "rtl" : "ltr" });

export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export function focusAndSelect(box) {
  box.focus();
  box.select();
}

export function download(name, blob) {
  const link = element("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** Show a dialog, and give the value of the button that closed it. */
export function show(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  // The "close" event waits for the next frame. By then a busy page may have taken more keys, or asked something else.
  return new Promise((resolve) => {
    const closing = new MutationObserver(() => {
      closing.disconnect();
      resolve(dialog.returnValue);
    });
    closing.observe(dialog, { attributeFilter: ["open"] });
  });
}

/** Ask a question whose answers are {value: label}. The first is the default; Escape gives "". */
export function ask(title, body, answers) {
  byId("question-title").textContent = title;
  byId("question-body").replaceChildren(...body);
  const buttons = Object.entries(answers).map(([value, label], place) =>
    element("button", { value, autofocus: !place, formNoValidate: !value, className: place ? "" : "primary" }, label),
  );
  byId("question-answers").replaceChildren(...buttons);
  return show(byId("question"));
}

/** A line above the text, one for each name. Without content it goes away. */
export function notice(name, ...content) {
  const [old, line] = [byId(`notice-${name}`), element("p", { id: `notice-${name}` }, ...content)];
  if (old?.textContent === line.textContent) return; // so that its buttons keep the focus
  old?.remove();
  if (content.length) byId("notices").append(line);
}

/** A notice that stays until its Close button is pressed, which then calls `closed`. */
export function announce(name, content, closed) {
  const close = () => {
    notice(name);
    closed();
  };
  notice(name, ...content, button("Close", close));
}
