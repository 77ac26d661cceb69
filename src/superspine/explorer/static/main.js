// Follows the server and the address. Each change asks for the whole view again.

import { addressWith, queryWith, readState } from "./address.js";
import { ask, byId, fill, showCount } from "./dom.js";
import * as panels from "./panels.js";
import { startSearch } from "./search.js";
import * as stage from "./stage.js";
import * as traces from "./traces.js";
import * as verdict from "./verdict.js";

const POLL_MS = 1000;
const PATIENCE_MS = 4000;
const page = { region: null, asked: 0, unanswered: false, gone: [] };

// A trace or a view may name something that the file has lost. The rest is still shown.
function forget(key, what) {
  page.gone.push(`${what} is not in this design, so it is no longer shown.`);
  history.replaceState(null, "", addressWith({ [key]: "" }));
}

async function askForView() {
  const { view, trace, entry } = readState();
  const [turn, ends] = [page.asked, trace.split(",")];
  const isPair = new Set(ends).size === 2 && ends.every((name) => page.region.fabrics.includes(name));
  if (trace && !isPair) forget("trace", `The trace from ${ends.join(" to ")}`);
  if (entry && !page.region.entries.includes(entry)) forget("entry", `The entry ${entry}`);
  const reply = await ask(`/api/view?${queryWith({})}`);
  if (!view || reply?.ok !== false) return reply;
  const wider = await ask(`/api/view?${queryWith({ view: "" })}`);
  if (wider?.ok && turn === page.asked) forget("view", view);
  return wider;
}

async function refresh() {
  const turn = (page.asked += 1);
  document.body.classList.add("busy");
  const reply = await askForView();
  if (turn !== page.asked) return;
  // The next poll asks again, and with another design it redraws everything at once.
  page.unanswered = !reply || (reply.ok && reply.body.edition !== page.region.edition);
  if (page.unanswered) return;
  panels.showErrors(page.region.errors, reply.ok ? [] : reply.body.findings, page.gone);
  byId("figures").hidden = !reply.ok;
  if (reply.ok) {
    const { whatif, picture, trace } = reply.body;
    panels.showTiles(whatif, page.region);
    panels.showScenario(whatif, page.region);
    traces.showTraffic(whatif.traffic);
    traces.showTrace(trace, whatif.traffic);
    stage.show(picture, Boolean(trace), page.region.weights);
  }
  document.body.classList.remove("busy");
}

function showRegion(region) {
  document.title = `${region.name}: Superspine explorer`;
  fill("name", region.name);
  fill("size", `${showCount(region.gpus)} GPUs, ${showCount(region.switches)} switches`);
  traces.offerFabrics(region.fabrics);
}

async function follow(region) {
  const before = page.region;
  const isNew = region.edition !== before?.edition;
  const hasNews = isNew || region.live?.revision !== before.live?.revision;
  page.region = region;
  if (isNew) {
    // Until the new figures come, the old must not stand beside the new findings.
    byId("figures").classList.add("outdated");
    page.gone = [];
    showRegion(region);
  }
  if (isNew || Boolean(region.check) !== Boolean(before.check)) verdict.showCheck(region);
  if (hasNews || region.live?.stale !== before.live?.stale) verdict.showLive(region.live);
  verdict.showAge(region.live);
  if (hasNews || page.unanswered) await refresh();
  if (!page.unanswered) byId("figures").classList.remove("outdated");
}

function showStopped(isStopped) {
  byId("stopped").hidden = !isStopped;
  document.body.classList.toggle("stopped", isStopped);
}

async function poll() {
  const late = setTimeout(showStopped, PATIENCE_MS, true);
  const reply = await ask("/api/region");
  clearTimeout(late);
  showStopped(!reply?.ok);
  try {
    if (reply?.ok) await follow(reply.body);
  } finally {
    setTimeout(poll, POLL_MS);
  }
}

// The second click of a double click would undo the first, or hit what has taken its place.
function dropRepeat(event) {
  if (event.detail > 1 && event.target.closest("button")) event.stopPropagation();
}

addEventListener("click", dropRepeat, { capture: true });
addEventListener("popstate", () => {
  page.gone = [];
  if (page.region) refresh();
});
panels.startCopy();
traces.startPickers();
stage.start();
startSearch(stage.reveal);
poll();
