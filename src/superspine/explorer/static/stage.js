// The picture, its toolbar, and the bar that acts on whatever is chosen in it.

import { addressWith, go, readState, toggle } from "./address.js";
import { byId, fill, html, showCount, showShare } from "./dom.js";
import { draw } from "./drawing.js";

const WEIGHTS = { bandwidth: "Weights", "bag-only": "BAG only", equal: "ECMP" };
const LABELS = { fail: ["Fail", "Restore"], drain: ["Drain", "Undrain"] };
const STEPS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };
const canvas = byId("canvas");
const stage = { picture: null, tracing: false, chosen: null, found: null, focus: null };

const stops = () => [...canvas.querySelectorAll("[data-selector]")];
const drawn = (selector) => stops().find((element) => element.dataset.selector === selector);
const focusBar = () => byId("chosen").querySelector("button")?.focus({ preventScroll: true });

function chosenItem() {
  const { nodes, links, also, cards = [] } = stage.picture;
  const cages = cards.flatMap((card) => card.cages).filter(Boolean);
  const loose = also.map((selector) => ({ label: selector, selector }));
  const items = [...nodes, ...links, ...cards, ...cages, ...(stage.found ? [stage.found] : []), ...loose];
  return items.find((own) => (own.selector ?? own.selectors[0]) === stage.chosen);
}

function choose(selector, byKey = false) {
  stage.chosen = selector;
  for (const element of stops()) element.classList.toggle("chosen", element.dataset.selector === selector);
  showChosen(chosenItem());
  if (byKey) focusBar();
}

function open(view) {
  stage.focus = () => entrance()?.focus({ preventScroll: true });
  go({ view });
}

// Go to a match of the search, with the keys on its buttons.
export function reveal({ selector, about, view }) {
  stage.found = { label: selector, selector, about };
  stage.chosen = selector;
  stage.focus = () => {
    (drawn(selector) ?? canvas).scrollIntoView({ block: "nearest", inline: "center" });
    focusBar();
  };
  go({ view });
}

// The picture is one stop of the Tab key, and the arrow keys move inside it.
function entrance() {
  return drawn(stage.chosen) ?? canvas.querySelector(".node");
}

function enterAt(element) {
  for (const own of canvas.querySelectorAll('[tabindex="0"]')) own.setAttribute("tabindex", -1);
  element?.setAttribute("tabindex", 0);
}

function move(event) {
  if (!(event.key in STEPS)) return;
  const all = stops();
  const next = all.at((all.indexOf(event.target) + STEPS[event.key]) % all.length);
  event.preventDefault();
  enterAt(next);
  next.focus();
}

function facts(item) {
  const counts = ["down", "drained", "unknown"].filter((key) => item[key] > 0);
  return [
    item.about,
    item.load !== undefined && `${showShare(item.load)} full`,
    ...counts.map((key) => `${showCount(item[key])} ${key}`),
    item.traced > 0 && `${showShare(item.traced)} of the trace`,
  ].filter(Boolean);
}

function wayName(selector, at) {
  if (selector.startsWith("route:")) return `route ${selector.split("/").at(-1)}`;
  return at ? `lane ${at}` : "all";
}

function showChosen(item) {
  byId("chosen").classList.toggle("idle", !item);
  if (!item) {
    fill("chosen", html("div", { class: "soft" }, "Click anything to fail or drain it. Double-click to zoom in."));
    return;
  }
  const state = readState();
  const isOneCable = item.selectors?.length === 2 && item.links === 1 && item.selectors[1].startsWith("cable:");
  const selectors = isOneCable ? item.selectors.slice(0, 1) : (item.selectors ?? [item.selector]);
  const button = (action, selector) => {
    const label = LABELS[action][Number(state[action].includes(selector))];
    return html("button", { "data-key": `${action} ${selector}`, click: () => toggle(action, selector) }, label);
  };
  const way = (selector, at) => {
    const name = selectors.length > 1 && html("span", { class: "soft" }, wayName(selector, at));
    return html("span", { class: "way", title: selector }, name, button("fail", selector), button("drain", selector));
  };
  const canZoom = item.view && item.view !== state.view;
  const zoom = canZoom && html("button", { class: "main", click: () => open(item.view) }, "Zoom in");
  const close = html("button", { class: "close", "aria-label": "Close", click: leaveBar }, "✕");
  fill(
    "chosen",
    html("div", {}, html("b", {}, item.label), " ", html("span", { class: "soft" }, facts(item).join(", "))),
    html("div", { class: "ways" }, selectors.map(way), zoom, close),
  );
}

function leaveBar() {
  const back = entrance();
  choose(null);
  enterAt(back);
  back?.focus({ preventScroll: true });
}

function showToolbar(crumbs, ownWeights) {
  const crumb = ({ view, title }, at) => {
    if (at === crumbs.length - 1) return html("b", {}, title);
    const click = (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      open(view);
    };
    return html("a", { href: addressWith({ view }), "data-key": view, click }, title);
  };
  const choice = ([weights, label]) => {
    const click = () => go({ weights: weights === ownWeights ? "" : weights });
    const isPressed = weights === (readState().weights || ownWeights);
    return html("button", { "aria-pressed": isPressed, "data-key": weights, click }, label);
  };
  fill("crumbs", crumbs.map(crumb));
  fill("weights", Object.entries(WEIGHTS).map(choice));
}

function redraw() {
  const scrolled = canvas.scrollLeft;
  fill("canvas", draw(stage.picture, canvas.clientWidth, { choose, open, tracing: stage.tracing }));
  canvas.scrollLeft = scrolled;
  enterAt(canvas.contains(document.activeElement) ? document.activeElement : entrance());
  choose(stage.chosen);
}

export function show(picture, tracing, ownWeights) {
  Object.assign(stage, { picture, tracing });
  const loose = (selector) => {
    const click = (event) => choose(selector, event.detail === 0);
    return html("button", { "data-key": selector, title: selector, click }, selector);
  };
  showToolbar(picture.crumbs, ownWeights);
  fill("also", picture.also.map(loose));
  redraw();
  stage.focus?.();
  stage.focus = null;
}

export function start() {
  canvas.addEventListener("keydown", move);
  byId("chosen").addEventListener("keydown", (event) => event.key === "Escape" && leaveBar());
  addEventListener("resize", () => stage.picture && redraw());
}
