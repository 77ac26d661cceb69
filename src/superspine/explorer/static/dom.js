// Elements and figures. Everything goes into the page as text, never as markup.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

export function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export const byId = (id) => document.getElementById(id);
export const soft = (text) => html("p", { class: "soft" }, text);

// The focus goes to the new element with the same `data-key`, or else stays in that part of the page.
export function fill(id, ...children) {
  const [part, focused] = [byId(id), document.activeElement];
  const hadFocus = part !== focused && part.contains(focused);
  part.replaceChildren(...children.flat().filter(Boolean));
  if (!hadFocus) return;
  const keyed = [...part.querySelectorAll("[data-key]")];
  const next = keyed.find((own) => own.dataset.key === focused.dataset.key) ?? keyed[0] ?? part;
  if (next === part) part.tabIndex = -1;
  next.focus({ preventScroll: true });
}

export function finding({ severity, message, hint, file, line }) {
  // The place may be a --set, which must not read as more of the hint's remedy.
  const place = file && html("div", { class: "soft" }, "From ", html("code", {}, line ? `${file}:${line}` : file));
  const body = html("div", {}, message, html("div", { class: "soft" }, hint), place);
  return html("div", { class: "finding" }, html("span", { class: `tag ${severity}` }, severity), body);
}

// Null if the server gave no answer.
export async function ask(path) {
  const response = await fetch(path).catch(() => null);
  if (!response) return null;
  const body = await response.json().catch(() => null);
  const failure = { severity: "error", message: `The server failed, with status ${response.status}.` };
  return body ? { ok: response.ok, body } : { ok: false, body: { findings: [failure] } };
}

function prefixed(value, units) {
  let at = 0;
  for (; value >= 999.5 && at < units.length - 1; at += 1) value /= 1000;
  return `${Number(value.toPrecision(3))} ${units[at]}`;
}

export const showGbps = (gbps) => (gbps === null ? "none" : prefixed(gbps, ["Gbps", "Tbps", "Pbps"]));
export const showLength = (metres) => prefixed(metres, ["m", "km"]);
export const showTime = (seconds) => prefixed(seconds * 1000, ["ms", "s"]);
export const showCount = (count) => count.toLocaleString("en");
export const plural = (count, noun) => `${showCount(count)} ${noun}${count === 1 ? "" : "s"}`;
// Loads are rounded to six places.
export const isOver = (load) => load > 1.000001;
export const isServed = (fate) => !fate.lost.length && fate.delivered_as_built_gbps >= fate.needed_gbps;

// Rounded down, so that what falls short of 1 never reads as 1.
export function showScale(scale) {
  if (scale === null) return "none";
  return scale > 0 && scale < 0.01 ? "<0.01x" : `${(Math.floor(scale * 100 + 1e-8) / 100).toFixed(2)}x`;
}

export function showShare(share) {
  if (isOver(share) && share < 1.005) return ">100%";
  return share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`;
}
