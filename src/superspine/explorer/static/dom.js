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

export function fill(id, ...children) {
  document.getElementById(id).replaceChildren(...children.flat().filter(Boolean));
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

// Rounded down, so that what falls short of 1 never reads as 1.
export function showScale(scale) {
  if (scale === null) return "none";
  return scale > 0 && scale < 0.01 ? "<0.01x" : `${(Math.floor(scale * 100 + 1e-8) / 100).toFixed(2)}x`;
}

export function showShare(share) {
  return share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`;
}
