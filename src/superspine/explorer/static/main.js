// The page's state is its address. Each change asks the server for the whole view again.

import { fill, html, showCount } from "./dom.js";
import { draw } from "./drawing.js";
import * as panels from "./panels.js";

const POLL_MS = 1000;
const canvas = document.getElementById("canvas");
const pickers = ["source", "target"].map((id) => document.getElementById(id));
const page = { region: null, answer: null, chosen: null, errors: [], asked: 0 };

function readState() {
  const query = new URLSearchParams(location.search);
  const texts = Object.fromEntries(["view", "weights", "trace"].map((key) => [key, query.get(key) ?? ""]));
  return { ...texts, fail: query.getAll("fail"), drain: query.getAll("drain"), degrade: query.getAll("degrade") };
}

function go(changes) {
  const pairs = Object.entries({ ...readState(), ...changes }).flatMap(([key, values]) =>
    [values].flat().filter(Boolean).map((value) => [key, value]),
  );
  // These need no escaping in a query, and make the address easier to read.
  const query = String(new URLSearchParams(pairs)).replace(/%3A|%2F|%2C|%7E/g, decodeURIComponent);
  history.pushState(null, "", query ? `?${query}` : "/");
  refresh();
}

function choose(selector) {
  page.chosen = selector;
  const { nodes, links, cards = [] } = page.answer.picture;
  const items = [...nodes, ...links, ...cards, ...cards.flatMap((card) => card.cages)].filter(Boolean);
  const item = items.find((own) => (own.selector ?? own.selectors[0]) === selector);
  const loose = page.answer.picture.also.includes(selector) && { label: selector, selector };
  for (const element of canvas.querySelectorAll("[data-selector]")) {
    element.classList.toggle("chosen", element.dataset.selector === selector);
  }
  panels.showChosen(item ?? loose, readState(), go);
}

function drawPicture() {
  const { picture, trace } = page.answer;
  const actions = { choose, open: (view) => go({ view }), chosen: page.chosen, tracing: Boolean(trace) };
  fill("canvas", draw(picture, canvas.clientWidth, actions));
  fill("also", picture.also.map((selector) => html("button", { click: () => choose(selector) }, selector)));
  choose(page.chosen);
}

async function refresh() {
  const [turn, state] = [(page.asked += 1), readState()];
  document.body.classList.add("busy");
  const response = await fetch(`/api/view${location.search}`).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (turn !== page.asked) return;
  page.errors = response?.ok ? [] : (answer?.findings ?? [{ severity: "error", message: "The server did not answer." }]);
  panels.showErrors(page.region.errors, page.errors, go);
  panels.showScenario(state, go);
  if (response?.ok) {
    page.answer = answer;
    panels.showTiles(answer.whatif, page.region.is_ring);
    panels.showTraffic(answer.whatif.traffic);
    panels.showToolbar(state, answer.picture.crumbs, page.region.weights, go);
    panels.showResult(answer.whatif, state, go);
    panels.showTrace(answer.trace);
    if (state.trace || pickers.every((picker) => picker.value)) {
      pickers.forEach((picker, at) => (picker.value = state.trace.split(",")[at] ?? ""));
    }
    drawPicture();
  }
  // After an error the figures are those of an earlier scenario, so they stay dimmed.
  document.body.classList.toggle("busy", !response?.ok);
}

function showRegion(region) {
  document.title = `${region.name}: Superspine explorer`;
  fill("name", region.name);
  document.getElementById("name").title = `${showCount(region.gpus)} GPUs, ${showCount(region.switches)} switches`;
  for (const picker of pickers) {
    fill(picker.id, html("option", { value: "" }, "fabric…"), region.fabrics.map((name) => html("option", {}, name)));
  }
}

async function poll() {
  const region = await fetch("/api/region").then((response) => response.json()).catch(() => null);
  if (region?.version) {
    const before = page.region;
    page.region = region;
    if (region.version !== before?.version || Boolean(region.check) !== Boolean(before.check)) {
      panels.showCheck(region.check, region.is_ring, go);
    }
    if (region.version !== before?.version) {
      showRegion(region);
      await refresh();
    }
  }
  setTimeout(poll, POLL_MS);
}

for (const picker of pickers) {
  picker.addEventListener("change", () => {
    const [source, target] = pickers.map((own) => own.value);
    const trace = source && target && source !== target ? `${source},${target}` : "";
    if (trace !== readState().trace) go({ trace });
  });
}
document.getElementById("copy").addEventListener("click", () => {
  navigator.clipboard.writeText(document.getElementById("command").textContent);
});
addEventListener("popstate", refresh);
addEventListener("resize", () => page.answer && drawPicture());
poll();
