// What `check` says of the design, its worst cases, and what the routers say now.

import { go } from "./address.js";
import { byId, fill, finding, html, plural, showCount, showGbps, showScale, showShare, soft } from "./dom.js";

const MOST_ERRORS = 3;
const MOST_NAMED = 6;

const ofSeverity = (findings, severity) => findings.filter((found) => found.severity === severity);

function listed(names) {
  const more = names.length - MOST_NAMED;
  return names.slice(0, MOST_NAMED).join(", ") + (more > 0 ? ` and ${showCount(more)} more` : "");
}

function banner(tone, headline, rest, lines) {
  const items = lines.map((line) => html("li", {}, line));
  return html("div", { class: `verdict ${tone}` }, html("b", {}, headline), " ", rest, items.length > 0 && html("ul", {}, items));
}

// A link to a fragment would count as a change of scenario.
function jump(id, text) {
  const click = () => {
    byId(id).scrollIntoView();
    byId(id).focus();
  };
  return html("button", { class: "jump", "data-key": id, click }, text);
}

function survival(check) {
  const required = check.worst.filter((own) => own.required);
  if (!required.length || required.some((own) => own.cases_short)) return "";
  const count = required.reduce((sum, own) => sum + own.cases, 0);
  return `It holds through all ${showCount(count)} single failures that it must survive. `;
}

function verdictOf({ check, live }) {
  const subject = live ? "The design: " : "";
  if (!check) return banner("open", `${subject}Not checked yet.`, "Routing every single failure…", []);
  const [errors, warnings] = ["error", "warning"].map((severity) => ofSeverity(check.findings, severity));
  const rest = [
    !errors.length && survival(check),
    check.worst.length > 0 && jump("worst-title", "Worst cases"),
    jump("findings-title", warnings.length ? `Findings, with ${plural(warnings.length, "warning")}` : "Findings"),
  ];
  const messages = errors.slice(0, MOST_ERRORS).map((found) => found.message);
  const tone = errors.length ? "bad" : warnings.length ? "warn" : "";
  return banner(tone, subject + check.verdict, rest, messages);
}

function losses(own, isRing, isBounded) {
  const figure = isRing ? showGbps(own.ring_as_built_gbps) : showScale(own.traffic_scale_as_built);
  let left = `${isRing ? "ring" : "scale"} ${figure}`;
  if (isRing && own.cut_off.length) left = own.ring_as_built_gbps === null ? "no ring is left" : `ring of the rest ${figure}`;
  return [
    own.gpus_cut_off ? `${showCount(own.gpus_cut_off)} GPUs lost` : "no GPU lost",
    own.cut_off.length > 0 && `cuts off ${listed(own.cut_off)}`,
    own.jobs_lost.length > 0 && `${plural(own.jobs_lost.length, "job")} lost: ${listed(own.jobs_lost)}`,
    own.job_throughput !== null && own.job_throughput < 0.995 && `the job keeps ${showShare(own.job_throughput)} of its throughput`,
    own.drops_traffic && "traffic is dropped",
    left,
    own.cases_short > 0 && `${showCount(own.cases_short)} of ${showCount(own.cases)} ${isBounded ? "may fall" : "fall"} short`,
    own.most_gpus_cut_off > own.gpus_cut_off && `another loses ${showCount(own.most_gpus_cut_off)} GPUs`,
  ].filter(Boolean);
}

function worstCase(own, { is_ring: isRing, check }) {
  const click = () => {
    go({ fail: own.fail, drain: own.drain, degrade: [], weights: "" });
    byId("tiles").scrollIntoView();
  };
  const tone = own.outcome === "holds" ? "" : own.required && own.cases_short ? "error" : "warning";
  const selectors = [...own.drain.map((selector) => `drain ${selector}`), ...own.fail].join(" + ");
  return html(
    "button",
    { class: "finding case", "data-key": own.title, click },
    html("span", { class: `tag ${tone}` }, own.outcome),
    html(
      "span",
      {},
      html("b", {}, own.title),
      html("span", { class: tone === "error" ? "short" : "soft" }, own.required ? " required " : " not required "),
      html("code", {}, selectors),
      html("span", { class: "losses" }, losses(own, isRing, check.hose_bounded).join("; ")),
    ),
  );
}

export function showCheck(region) {
  const { check, errors } = region;
  // With an error in the file, that error is the verdict.
  fill("verdict", !errors.length && verdictOf(region));
  if (!check) {
    fill("worst", soft("Checking every failure…"));
    fill("findings", soft("Checking…"));
    return;
  }
  fill("worst", check.worst.length ? check.worst.map((own) => worstCase(own, region)) : soft("No failure was routed."));
  fill("findings", check.findings.length ? check.findings.map(finding) : soft("None."));
}

function liveHeadline(live) {
  const unknown = Object.keys(live.unknown).length;
  if (live.stale) return ["bad", "Live: unknown, as the last reading is too old."];
  if (unknown === live.routers) return ["bad", "Live: unknown, as no router answers."];
  const silent = unknown ? `, with ${plural(unknown, "router")} unknown` : "";
  if (ofSeverity(live.findings, "error").length) return ["bad", `Live: the traffic ${unknown ? "may fall" : "falls"} short${silent}.`];
  const isWarned = live.down.length > 0 || ofSeverity([...live.findings, ...live.doubts], "warning").length > 0;
  return [isWarned ? "warn" : "", `Live: every entry gets its need${silent}.`];
}

export function showLive(live) {
  byId("unknown-key").hidden = !live;
  if (!live) {
    fill("live");
    return;
  }
  const unknown = Object.keys(live.unknown).length;
  const held = ["down", "shut", "drained"].filter((key) => live[key].length > 0);
  const lines = [
    ...held.map((key) => `${key}: ${listed(live[key])}`),
    ...live.findings.slice(0, MOST_ERRORS).map((found) => (unknown ? "at worst, " : "") + found.message),
    ...live.doubts.slice(0, 2 * MOST_ERRORS).map((found) => found.message),
  ];
  const worse = unknown ? ", and the worse of having the unknown routers and not" : "";
  const read = `${showCount(live.routers - unknown)} of ${plural(live.routers, "router")} read`;
  const basis = ` Figures are the model's for their sessions and drains${worse}.`;
  fill("live", banner(...liveHeadline(live), html("span", { class: "soft" }, read, html("span", { id: "age" }), basis), lines));
}

export function showAge(live) {
  if (live) fill("age", ` ${showCount(Math.round(live.age_s))} s ago.`);
}
