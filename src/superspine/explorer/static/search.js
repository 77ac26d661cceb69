// The search box. The arrow keys move among its matches, and Enter goes to one.

import { readState } from "./address.js";
import { ask, byId, fill, html, soft } from "./dom.js";

const STEPS = { ArrowDown: 1, ArrowUp: -1 };
const box = byId("find");
const found = { matches: [], at: 0, asking: null };

function setOpen(isOpen) {
  byId("matches").hidden = !isOpen;
  box.setAttribute("aria-expanded", isOpen);
}

function highlight(at) {
  const options = [...byId("matches").querySelectorAll("[role=option]")];
  found.at = at;
  options.forEach((option, own) => option.setAttribute("aria-selected", own === at));
  options[at]?.scrollIntoView({ block: "nearest" });
  box.setAttribute("aria-activedescendant", options[at]?.id ?? "");
}

export function startSearch(reveal) {
  function pick(match) {
    setOpen(false);
    reveal(match);
  }

  function option(match, at) {
    const attributes = { role: "option", id: `match-${at}`, class: "row", click: () => pick(match) };
    return html("div", attributes, html("span", {}, match.selector), html("span", {}, match.about));
  }

  async function look() {
    const text = box.value;
    const query = new URLSearchParams({ text, view: readState().view || "region" });
    const reply = await ask(`/api/search?${query}`);
    if (text !== box.value) return;
    const { matches = [], more, hint = "The server could not search." } = reply?.body ?? {};
    found.matches = matches;
    fill("matches", matches.map(option), more && soft("There are more. Type on."), !matches.length && soft(`No match. ${hint}`));
    setOpen(Boolean(text.trim()) && document.activeElement === box);
    highlight(0);
  }

  async function press(event) {
    const count = found.matches.length;
    if (event.key === "Escape") setOpen(false);
    if (event.key in STEPS && count) {
      event.preventDefault();
      highlight((found.at + STEPS[event.key] + count) % count);
    }
    if (event.key === "Enter") {
      await found.asking;
      if (found.matches.length) pick(found.matches[found.at]);
    }
  }

  for (const name of ["input", "focus"]) box.addEventListener(name, () => (found.asking = look()));
  box.addEventListener("keydown", press);
  box.addEventListener("blur", () => setOpen(false));
  // A press on a match would otherwise close the list before its click.
  byId("matches").addEventListener("mousedown", (event) => event.preventDefault());
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === box) return;
    event.preventDefault();
    box.focus();
    box.select();
  });
}
