// The entries of the traffic, and the trace of one of them or of two fabrics.

import { go, readState } from "./address.js";
import { byId, fill, html, isOver, isServed, showCount, showGbps, showLength, showShare, showTime, soft, svg } from "./dom.js";
import { colour } from "./drawing.js";

const pickers = [byId("source"), byId("target")];
const isSame = () => pickers[0].value && pickers[0].value === pickers[1].value;

export function showTraffic(traffic) {
  const traced = readState().entry;
  const entry = ([name, fate]) => {
    const rates = `${showGbps(fate.delivered_as_built_gbps)} of ${showGbps(fate.needed_gbps)}`;
    const facts = [
      fate.lost.length > 0 && `loses ${fate.lost.join(", ")}`,
      fate.kind === "job" && (fate.step_time_s ? `a step takes ${showTime(fate.step_time_s)}` : "stalled"),
      fate.bottleneck && `${fate.bottleneck.trunk}, ${showShare(fate.bottleneck_load)} full`,
      fate.worst_pattern.length > 0 && `worst pattern: ${fate.worst_pattern.join(", ")}`,
    ];
    const click = () => {
      for (const picker of pickers) picker.value = "";
      go({ entry: name === traced ? "" : name, trace: "" });
    };
    const attributes = { "aria-pressed": name === traced, "aria-label": `Trace ${name}`, "data-key": name, click };
    return html(
      "div",
      { class: "entry" },
      html("div", { class: "row" }, html("b", {}, name), html("span", { class: isServed(fate) ? "" : "short" }, rates)),
      html("button", attributes, "Trace"),
      html("div", { class: "soft" }, facts.filter(Boolean).join("; ")),
    );
  };
  fill("traffic", Object.entries(traffic).map(entry));
}

// Solid as far as the emptiest link and pale on to the fullest, so that an uneven spread shows.
function spread({ load, least_load: least }) {
  const part = (share, opacity) =>
    svg("rect", { width: `${100 * Math.min(share, 1)}%`, height: 6, fill: colour(Math.max(load, 0.6)), opacity });
  return svg("svg", { class: "spread", "aria-hidden": true }, part(load, 0.4), part(least, 1));
}

function hop(own) {
  const [least, most] = [showShare(own.least_load), showShare(own.load)];
  const full = least === most ? `${most} full` : `${least} to ${most} full`;
  const facts = [
    `${showCount(own.bundles)} of ${showCount(own.of_bundles)} bundles`,
    showLength(own.length_m),
    own.own_load === null && own.share < 0.9995 && `${showShare(own.share)} of the trace`,
    own.own_load !== null && own.own_load < own.load && `this entry fills ${showShare(own.own_load)}`,
  ];
  const load = html("span", { class: isOver(own.load) ? "short" : "" }, full);
  return html(
    "div",
    { class: "hop" },
    html("div", { class: "row" }, html("span", {}, `${own.source} → ${own.target}`), load),
    spread(own),
    html("div", { class: "soft" }, facts.filter(Boolean).join(", ")),
  );
}

export function showTrace(trace, traffic) {
  const state = readState();
  const isHalfPicked = isSame() || pickers.some((picker) => !picker.value);
  if (state.trace || state.entry || !isHalfPicked) {
    pickers.forEach((picker, at) => (picker.value = state.trace.split(",")[at] ?? ""));
  }
  if (!trace) {
    fill("hops", soft(isSame() ? "Pick two different fabrics." : "Trace an entry of the traffic, or pick two fabrics."));
    return;
  }
  const fate = traffic[state.entry];
  fill(
    "hops",
    trace.dropped > 0 && html("p", { class: "short" }, `${showShare(trace.dropped)} does not arrive.`),
    fate?.lost.length > 0 && trace.hops.length > 0 && soft("These are the paths among the fabrics that are left."),
    fate?.kind === "hose" && soft("Each link is at the hose's worst for it, which cannot all be at once."),
    !trace.hops.length && !trace.dropped && soft("It sends nothing between fabrics."),
    html("div", { class: "hops" }, trace.hops.map(hop)),
  );
}

export function offerFabrics(names) {
  for (const picker of pickers) {
    const picked = picker.value;
    fill(picker.id, html("option", { value: "" }, "fabric…"), names.map((name) => html("option", {}, name)));
    picker.value = names.includes(picked) ? picked : "";
  }
}

export function startPickers() {
  for (const picker of pickers) {
    picker.addEventListener("change", () => {
      const [source, target] = pickers.map((own) => own.value);
      go({ trace: source && target && !isSame() ? `${source},${target}` : "", entry: "" });
    });
  }
}
