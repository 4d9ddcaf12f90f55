// Translation memory, glossary and concordance.

import { call } from "./api.js";
import { difference } from "./difference.js";
import { button, byId, element, focusAndSelect } from "./dom.js";
import { composes } from "./keys.js";
import { spaced } from "./options.js";
import { drawn, fitted, withoutTags } from "./tags.js";

const found = (spans) => spans.map(([start, end]) => ({ start, end, name: "found" }));

export class Sidebar {
  #desk;
  #sides;
  #searches = 0;

  constructor(desk, sides) {
    this.#desk = desk;
    this.#sides = sides;
    byId("query").onkeydown = (event) => void (event.key === "Enter" && !composes(event) && this.#lookUp());
  }

  show({ matches, terms, suggested }) {
    const { source, target } = this.#sides;
    const text = this.#desk.segment?.source ?? "";
    const match = (entry) => {
      const node = button("", () => this.#desk.replaceAll(fitted(entry.target, text), "memory"), "choice");
      const percent = element("span", { className: "percent" }, `${entry.percent}%`);
      node.append(percent, source(...difference(entry.source, text)), target(...drawn(entry.target)));
      node.children[1].classList.add("quiet");
      return node;
    };
    const term = ({ start, end, targets, note }) => {
      const words = source(...drawn([...text].slice(start, end).join("")));
      const remark = element("div", { className: "quiet", dir: "auto" }, note);
      return element("div", { className: "hit" }, words, ...targets.map((one) => this.#termButton(one)), remark);
    };
    const labelled = suggested.map((entry) => ({ ...entry, note: `Suggested, not yet accepted. ${entry.note}` }));
    const distinct = new Map([...labelled, ...terms].map((entry) => [entry.targets.join(), entry]));
    byId("matches").replaceChildren(...matches.map(match));
    byId("terms").replaceChildren(...[...distinct.values()].map(term));
    this.check([]);
  }

  check(missing) {
    const buttons = missing.map(({ targets }) => this.#termButton(targets[0]));
    byId("term-check").replaceChildren(...(missing.length ? ["Glossary terms not used: ", ...buttons] : []));
  }

  useBestMatch() {
    byId("matches").firstChild?.click();
  }

  insertMissingTerm() {
    byId("term-check").querySelector("button")?.click();
  }

  /** Search for the selection, if there is one. */
  search() {
    const [{ selected }, query] = [this.#desk, byId("query")];
    if (selected) query.value = [...selected].slice(0, query.maxLength).join("");
    focusAndSelect(query);
    if (selected) this.#lookUp();
  }

  #termButton(text) {
    const insert = () => this.#desk.insert(spaced(this.#desk.field, text), "glossary", "click");
    return button(element("bdi", {}, text), insert, "plain");
  }

  async #lookUp() {
    const [query, number] = [withoutTags(byId("query").value).trim(), ++this.#searches];
    if (!query) return byId("hits").replaceChildren();
    this.#desk.note("concordance", query);
    const { source, target } = this.#sides;
    const hit = (entry) => {
      const sides = [
        source(...drawn(entry.source, found(entry.in_source))),
        target(...drawn(entry.target, found(entry.in_target))),
      ];
      sides[0].classList.add("quiet");
      return element("div", { className: "hit" }, ...sides);
    };
    const remark = (text) => [element("p", { className: "quiet" }, text)];
    const nodes = await call("/assist/concordance", { query }).then(
      (hits) => (hits.length ? hits.map(hit) : remark("Not found.")),
      (failure) => remark(failure.message),
    );
    if (number === this.#searches) byId("hits").replaceChildren(...nodes);
  }
}
