// The scenario and its figures.

import { ACTIONS, go, readState, toggle } from "./address.js";
import { byId, fill, finding, html, isServed, plural, showCount, showGbps, showScale, showShare, showTime, soft } from "./dom.js";

const MOST_ROWS = 3;
const COPIED_MS = 1500;

function chips() {
  const state = readState();
  const chip = (action, selector) => {
    const attributes = { class: `chip ${action}`, title: "Undo", "data-key": `${action} ${selector}` };
    return html("button", { ...attributes, click: () => toggle(action, selector) }, `${action} ${selector} ✕`);
  };
  return ACTIONS.flatMap((action) => state[action].map((selector) => chip(action, selector)));
}

export function showErrors(fileErrors, requestErrors, notices) {
  const box = (title, findings, ...more) =>
    findings.length > 0 && html("div", { class: "verdict bad" }, html("b", {}, title), findings.map(finding), ...more);
  const startOver = () => go({ view: "", fail: [], drain: [], degrade: [], trace: "", entry: "", weights: "" });
  fill(
    "errors",
    box("The file has an error, so this is the last good design.", fileErrors),
    box("This scenario cannot be shown.", requestErrors, chips(), html("button", { click: startOver }, "Start over")),
    notices.map((text) => html("p", { class: "verdict warn" }, text)),
  );
}

export function showTiles(result, { is_ring: isRing }) {
  const tile = (value, text, bad) => html("div", { class: bad ? "bad" : "" }, html("b", {}, value), text);
  const { job, ring_as_built_gbps: ring, demand_gbps: demand } = result;
  const holes = result.blackholes.length;
  const step = job?.step_time_s ? showTime(job.step_time_s) : "stalled";
  const cutOff = result.gpus_cut_off ? `${showCount(result.gpus_cut_off)} GPUs cut off` : "no GPU cut off";
  const fates = Object.values(result.traffic);
  const served = fates.filter(isServed).length;
  const scale = result.traffic_scale_as_built;
  const short = scale !== null && scale < 1;
  const lost = fates[0].lost.length;
  const ringText = lost ? `ring without ${plural(lost, "fabric")}` : `ring as built, ${short ? "short of" : "for"} ${showGbps(demand)}`;
  fill(
    "tiles",
    isRing
      ? tile(showGbps(ring), ringText, short)
      : tile(showScale(scale), "traffic scale, as built", short),
    isRing
      ? tile(showGbps(result.bound_gbps), "bound, by max-flow")
      : tile(`${served} of ${fates.length}`, "entries get their need", served < fates.length),
    result.gpus_cut_off && !holes
      ? tile(`${showCount(result.gpus_cut_off)} GPUs`, "cut off, with no blackhole", true)
      : tile(holes ? plural(holes, "blackhole") : "No blackholes", cutOff, holes),
    job && tile(step, `a step, ${(100 * job.throughput).toFixed(1)}% throughput`, job.throughput < 0.99),
  );
}

function blackhole({ source, target, share, why, remedy }, at) {
  const click = () => go({ drain: [...readState().drain, ...remedy.drain] });
  return [
    html("p", {}, html("b", { class: "short" }, `${showShare(share)} of ${source} to ${target} is dropped: `), why),
    remedy.drain.length ? html("button", { "data-key": `remedy ${at}`, click }, `Remedy: ${remedy.text}`) : soft(remedy.text),
  ];
}

function bottleneck({ trunk, source, target }) {
  const ends = `${source} → ${target}`;
  const attributes = { class: "row stacked", "data-key": ends, click: () => go({ view: `device:${source}` }) };
  return html("button", attributes, html("span", {}, ends), html("span", {}, trunk));
}

export function showScenario(result, { live }) {
  const added = chips();
  const onLive = added.length ? "What if, on top of the live state. The command shows only that state." : "The live state. Clicks change no router.";
  fill("scenario", added, live ? soft(onLive) : !added.length && soft("Nothing is down or drained."));
  // A flag stays on one line with its value.
  fill("command", result.command.split(/ (?=--)/).flatMap((part, at) => [at > 0 && " ", html("span", {}, part)]));
  const unshown = result.findings.filter(({ code }) => !["blackhole", "traffic-short"].includes(code));
  const more = result.bottlenecks.length - MOST_ROWS;
  fill(
    "result",
    unshown.map(({ message }) => html("p", { class: "short" }, message)),
    result.blackholes.length > 0 && [html("h2", {}, "Blackholes"), ...result.blackholes.slice(0, 2).flatMap(blackhole)],
    result.bottlenecks.length > 0 && [html("h2", {}, "Bottleneck"), ...result.bottlenecks.slice(0, MOST_ROWS).map(bottleneck)],
    more > 0 && soft(`and ${more} more that are as full`),
  );
}

export function startCopy() {
  const button = byId("copy");
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(byId("command").textContent);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Refused";
    }
    setTimeout(() => (button.textContent = "Copy"), COPIED_MS);
  });
}
