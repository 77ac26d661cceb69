// The parts of the page around the picture. `go` changes the scenario in the address.

import { fill, html, showCount, showGbps, showLength, showScale, showShare, showTime } from "./dom.js";

const MOST_ROWS = 3;
const WEIGHTS = { bandwidth: "Weights", "bag-only": "BAG only", equal: "ECMP" };

const row = (left, right, kind) => [html("span", {}, left), html("span", { class: kind }, right)];
const isServed = (fate) => !fate.lost.length && fate.delivered_as_built_gbps >= fate.needed_gbps;
const soft = (text) => html("p", { class: "soft" }, text);

function finding({ severity, message, hint, file, line }) {
  const place = file && html("code", {}, line ? ` ${file}:${line}` : ` ${file}`);
  const body = html("div", {}, message, html("div", { class: "soft" }, hint, place));
  return html("div", { class: "finding" }, html("span", { class: `tag ${severity}` }, severity), body);
}

export function showErrors(fileErrors, requestErrors, go) {
  const box = (title, findings, ...more) =>
    findings.length > 0 && html("div", { class: "verdict bad" }, html("b", {}, title), findings.map(finding), more);
  const reset = html("button", { click: () => go({ view: "", fail: [], drain: [], degrade: [], trace: "", weights: "" }) }, "Start over");
  fill(
    "errors",
    box("The file has an error, so this is the last good design.", fileErrors),
    box("This scenario cannot be shown.", requestErrors, reset),
  );
}

export function showTiles(result, isRing) {
  const tile = (value, text, bad) => html("div", { class: bad ? "bad" : "" }, html("b", {}, value), text);
  const { job, ring_as_built_gbps: ring, demand_gbps: demand } = result;
  const holes = result.blackholes.length;
  const step = job?.step_time_s ? showTime(job.step_time_s) : "stalled";
  const cutOff = result.gpus_cut_off ? `${showCount(result.gpus_cut_off)} GPUs cut off` : "no GPU cut off";
  const fates = Object.values(result.traffic);
  const served = fates.filter(isServed).length;
  const scale = result.traffic_scale_as_built;
  const short = scale !== null && scale < 1;
  const lost = fates[0].lost;
  const ringText = lost.length ? `ring without ${lost.join(", ")}` : `ring as built, ${short ? "short of" : "for"} ${showGbps(demand)}`;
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
      : tile(`${holes || "No"} blackhole${holes === 1 ? "" : "s"}`, cutOff, holes),
    job
      ? tile(step, `a step, ${(100 * job.throughput).toFixed(1)}% throughput`, job.throughput < 0.99)
      : isRing && tile("No job", "--job FILE shows its step"),
  );
}

export function showTraffic(traffic) {
  const entry = ([name, fate]) => {
    const rates = `${showGbps(fate.delivered_as_built_gbps)} of ${showGbps(fate.needed_gbps)}`;
    const facts = [
      fate.lost.length > 0 && `loses ${fate.lost.join(", ")}`,
      fate.kind === "job" && (fate.step_time_s ? `a step takes ${showTime(fate.step_time_s)}` : "stalled"),
      fate.bottleneck && `${fate.bottleneck.trunk}, ${showShare(fate.bottleneck_load)} full`,
      fate.worst_pattern.length > 0 && `worst pattern: ${fate.worst_pattern.join(", ")}`,
    ];
    const line = html("div", { class: "row" }, row(name, rates, isServed(fate) ? undefined : "short"));
    return html("div", { class: "entry" }, line, html("div", { class: "soft" }, facts.filter(Boolean).join("; ")));
  };
  fill("traffic", Object.entries(traffic).map(entry));
}

export function showToolbar(state, crumbs, ownWeights, go) {
  const crumb = ({ view, title }, at) => {
    const click = (event) => {
      event.preventDefault();
      go({ view });
    };
    return at === crumbs.length - 1 ? html("b", {}, title) : html("a", { href: `?view=${encodeURIComponent(view)}`, click }, title);
  };
  const choice = ([weights, label]) => {
    const click = () => go({ weights: weights === ownWeights ? "" : weights });
    return html("button", { "aria-pressed": weights === (state.weights || ownWeights), click }, label);
  };
  fill("crumbs", crumbs.map(crumb));
  fill("weights", Object.entries(WEIGHTS).map(choice));
}

function toggle(state, action, selector, go) {
  const active = state[action].includes(selector);
  const others = state[action].filter((own) => own !== selector);
  const label = { fail: ["Fail", "Restore"], drain: ["Drain", "Undrain"] }[action][+active];
  return html("button", { click: () => go({ [action]: active ? others : [...others, selector] }) }, label);
}

export function showChosen(item, state, go) {
  if (!item) {
    fill("chosen", html("span", { class: "soft" }, "Click anything to fail or drain it. Double-click to zoom in."));
    return;
  }
  const selectors = item.selectors ?? [item.selector];
  const facts = [item.about, item.load !== undefined && `${showShare(item.load)} full`];
  facts.push(item.down > 0 && `${showCount(item.down)} down`, item.traced > 0 && `${showShare(item.traced)} of the trace`);
  const way = (selector) => {
    const kind = selector.split(":")[0];
    const name = kind === "route" ? `route ${selector.split("/").at(-1)}` : kind === "cable" ? `lane ${selectors.indexOf(selector)}` : "all";
    const label = selectors.length > 1 && html("span", { class: "soft" }, name);
    return html("span", { class: "way", title: selector }, label, toggle(state, "fail", selector, go), toggle(state, "drain", selector, go));
  };
  fill(
    "chosen",
    html("div", {}, html("b", {}, item.label), html("div", { class: "soft" }, facts.filter(Boolean).join(", "))),
    selectors.map(way),
    item.view && html("button", { class: "main", click: () => go({ view: item.view }) }, "Zoom in"),
  );
}

export function showScenario(state, go) {
  const chip = (action) => (selector) => {
    const click = () => go({ [action]: state[action].filter((own) => own !== selector) });
    return html("button", { class: `chip ${action}`, title: "Undo", click }, `${action} ${selector} ✕`);
  };
  const chips = ["fail", "drain", "degrade"].flatMap((action) => state[action].map(chip(action)));
  fill("scenario", chips.length ? chips : soft("Nothing is down or drained."));
}

export function showResult(result, state, go) {
  const hole = ({ source, target, share, why, remedy }) => [
    html("p", {}, html("b", { class: "short" }, `${showShare(share)} of ${source} to ${target} is dropped: `), why),
    remedy.drain.length
      ? html("button", { click: () => go({ drain: [...state.drain, ...remedy.drain] }) }, `Remedy: ${remedy.text}`)
      : soft(remedy.text),
  ];
  const full = ({ trunk, source, target }) =>
    html("button", { class: "row stacked", click: () => go({ view: `device:${source}` }) }, row(`${source} → ${target}`, trunk));
  const more = result.bottlenecks.length - MOST_ROWS;
  // A flag stays on one line with its value.
  fill("command", result.command.split(/ (?=--)/).flatMap((part, at) => [at > 0 && " ", html("span", {}, part)]));
  fill(
    "result",
    result.findings.filter(({ code }) => !["blackhole", "traffic-short"].includes(code)).map(({ message }) => html("p", { class: "short" }, message)),
    result.blackholes.length > 0 && [html("h2", {}, "Blackholes"), ...result.blackholes.slice(0, 2).flatMap(hole)],
    result.bottlenecks.length > 0 && [html("h2", {}, "Bottleneck"), ...result.bottlenecks.slice(0, MOST_ROWS).map(full)],
    more > 0 && soft(`and ${more} more that are as full`),
  );
}

export function showTrace(trace) {
  const hop = (own) => {
    const used = `${showCount(own.bundles)} of ${showCount(own.of_bundles)}, ${showLength(own.length_m)}`;
    const part = own.share < 0.9995 ? ` (${showShare(own.share)})` : "";
    return html("div", { class: "row", title: "bundles in use" }, row(`${own.source} → ${own.target}${part}`, used));
  };
  const lost = trace?.dropped > 0 && html("p", { class: "short" }, `${showShare(trace.dropped)} does not arrive.`);
  fill("hops", trace ? [lost, ...trace.hops.map(hop)] : soft("Pick two fabrics to light up the paths between them."));
}

export function showCheck(check, isRing, go) {
  const scenario = ({ title, fail, drain, ring_as_built_gbps: ring, traffic_scale_as_built: scale }) =>
    html("button", { class: "row", title: fail.join(" "), click: () => { go({ fail, drain, degrade: [], weights: "" }); scrollTo(0, 0); } }, row(title, isRing ? showGbps(ring) : showScale(scale)));
  fill("worst", check ? check.worst.map(scenario) : soft("Checking every failure…"));
  fill("findings", check ? (check.findings.length ? check.findings.map(finding) : soft("None.")) : soft("Checking…"));
}
