// One level of zoom as SVG: the map of sites, rows of switches, or a chassis.

import { isOver, showCount, showShare, svg } from "./dom.js";

const MARGIN = 14;
const NODE_HEIGHT = 44;
const LEAST_PITCH = 9;
const MOST_LABELLED = 12;
const MOST_ALIKE = 500;

export function colour(load) {
  if (isOver(load)) return "#e06a10";
  const [pale, dark] = [[207, 224, 243], [11, 58, 112]];
  return `rgb(${pale.map((value, at) => Math.round(value + (dark[at] - value) * load))})`;
}

function condition(item, whole) {
  if (item.drops) return "drops";
  if (item.unknown === whole) return "unknown";
  if (item.down === whole) return "down";
  if (item.drained && item.drained + item.down >= whole) return "drained";
  return item.down || item.unknown ? "part-down" : "";
}

function classesOf(kind, item, whole, actions) {
  const faded = actions.tracing && item.traced === 0;
  return [kind, condition(item, whole), faded && "faded"].filter(Boolean).join(" ");
}

function clickable(kind, item, whole, actions, ...children) {
  const selector = item.selector ?? item.selectors[0];
  const attributes = {
    class: classesOf(kind, item, whole, actions),
    role: "button",
    tabindex: -1,
    "aria-label": item.label,
    "data-selector": selector,
    "data-key": selector,
    click: () => actions.choose(selector),
    keydown: (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      // Or else this same press would also push the button that takes the focus.
      event.preventDefault();
      actions.choose(selector, true);
    },
    dblclick: () => item.view && actions.open(item.view),
  };
  return svg("g", attributes, svg("title", {}, `${item.label}: ${item.about ?? ""}`), ...children);
}

function troubles(item) {
  return ["down", "unknown", "drained"].filter((key) => item[key] > 0);
}

// Longest first.
function remarks(node) {
  if (node.drops) return ["drops traffic", "drops"];
  const words = troubles(node);
  if (!words.length) return [node.about, node.about.split(", ")[0]];
  const counts = words.map((word) => (node[word] === node.switches ? word : `${showCount(node[word])} ${word}`));
  return [counts.join(", "), counts[0]];
}

// A figure is shown whole or not at all.
function firstThatFits(texts, width, letterWidth) {
  return texts.find((text) => text.length * letterWidth <= width);
}

// Names differ most at their ends.
function shortened(name, width, letterWidth) {
  const most = Math.floor((width - 6) / letterWidth);
  if (name.length <= most) return name;
  const head = Math.floor((most - 1) / 2);
  return `${name.slice(0, head)}…${name.slice(head + 1 - most)}`;
}

function drawNode(node, { x, y, width, pitch = width }, actions) {
  const roomy = width >= Math.min(node.label.length * 8.2 + 8, 96);
  const box = { x: x - width / 2, y: y - NODE_HEIGHT / 2, width, height: NODE_HEIGHT, rx: roomy ? 7 : 3 };
  const isNumbered = /^\d+$/.test(node.short);
  const brief = firstThatFits([node.label, node.short], width, 5.8) ?? shortened(node.short, Math.max(width + 6, 24), 6);
  const texts = [svg("text", { class: "tiny", x, y: y + 4 }, brief)];
  const isNarrow = pitch < 23;
  if (isNarrow) {
    // Too narrow for a number each, so they are numbered like a ruler.
    const tick = isNumbered && (node.short === "1" || node.short % (pitch < 12 ? 8 : 4) === 0);
    texts[0] = tick && svg("text", { class: "tiny label tick", x, y: y + 4 }, node.short);
  }
  if (roomy) {
    const kind = condition(node, node.switches) === "part-down" ? "small warn" : "small";
    texts[0] = svg("text", { class: "name", x, y: y - 2 }, shortened(node.label, width, 8));
    texts.push(svg("text", { class: kind, x, y: y + 14 }, firstThatFits(remarks(node), width - 4, 6.6)));
  }
  return clickable(isNarrow ? "node narrow" : "node", node, node.switches, actions, svg("rect", box), ...texts);
}

function drawLink(link, path, usual, actions) {
  // In a trace, a link is as thick as its part, so that equal and weighted splits look different.
  const thickness = link.traced ? 0.7 + (usual * 1.6 * link.traced) / actions.mostTraced : usual;
  const drawn = { class: "drawn", d: path, stroke: colour(link.load), "stroke-width": thickness };
  const reach = { class: "reach", d: path, "stroke-width": thickness + (actions.crowded ? 3 : 12) };
  return clickable("link", link, link.links, actions, svg("path", reach), svg("path", drawn));
}

function curve([upper, lower]) {
  const [from, to] = [upper.y + NODE_HEIGHT / 2, lower.y - NODE_HEIGHT / 2];
  const middle = (from + to) / 2;
  return `M${upper.x} ${from}C${upper.x} ${middle} ${lower.x} ${middle} ${lower.x} ${to}`;
}

// So many links that look alike would be a solid block, and slow to draw one by one.
function drawBand(links, endsOf, actions) {
  const corners = [0, 1].map((end) => {
    const places = links.map((link) => endsOf(link)[end]);
    const [xs, y] = [places.map((place) => place.x), places[0].y + (end ? -NODE_HEIGHT : NODE_HEIGHT) / 2];
    return [`${Math.min(...xs)},${y}`, `${Math.max(...xs)},${y}`];
  });
  const shape = { class: "mesh", points: [...corners[0], ...corners[1].reverse()].join(" "), fill: colour(links[0].load) };
  const title = svg("title", {}, `${showCount(links.length)} lines, each ${showShare(links[0].load)} full`);
  return svg("g", { class: classesOf("link", links[0], links[0].links, actions) }, title, svg("polygon", shape));
}

function linkTexts(link, tracing) {
  const counts = troubles(link).map((word) => `${showCount(link[word])} ${word}`);
  return [link.tag, `${showShare(link.load)} full`, tracing && `${showShare(link.traced)} of the trace`, ...counts].filter(Boolean);
}

function drawMap(picture, room, actions) {
  const many = picture.nodes.length > 4;
  const width = Math.max(room, many ? 620 : 0);
  const nodeWidth = width < 560 ? 104 : 168;
  const height = Math.max(Math.min(picture.map_height, 560), width < 560 ? 300 : 400);
  const ys = picture.nodes.map((node) => node.y);
  const [top, span] = [Math.min(...ys), Math.max(...ys) - Math.min(...ys)];
  const places = picture.nodes.map((node) => ({
    // The report's map keeps its sites between 11% and 89% of its width.
    x: width / 2 + ((node.x - 0.5) / 0.78) * (width - nodeWidth - 2 * MARGIN),
    y: span ? 50 + ((node.y - top) / span) * (height - 100) : height / 2,
    width: nodeWidth,
  }));
  const widest = Math.max(...picture.links.map((link) => link.links));
  const links = picture.links.map((link) => {
    const [a, b] = link.ends.map((end) => places[end]);
    return drawLink(link, `M${a.x} ${a.y}L${b.x} ${b.y}`, 4 + (10 * link.links) / widest, actions);
  });
  const labels = (picture.links.length > MOST_LABELLED ? [] : picture.links).flatMap((link) => {
    const [a, b] = link.ends.map((end) => places[end]);
    const texts = linkTexts(link, actions.tracing);
    const lift = Math.abs(a.y - b.y) < 30 ? 16 * texts.length + 14 : 8 * texts.length - 13;
    return texts.map((text, line) => {
      const kind = line && (link.down || isOver(link.load)) ? "label small warn" : line ? "label small" : "label";
      return svg("text", { class: kind, x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 - lift + 16 * line }, text);
    });
  });
  const nodes = picture.nodes.map((node, at) => drawNode(node, places[at], actions));
  return svg("svg", { width, height }, links, labels, nodes);
}

function drawRows(picture, room, actions) {
  const most = Math.max(...picture.rows.map((row) => row.nodes));
  const width = Math.max(room, most * LEAST_PITCH + 2 * MARGIN);
  const gap = Math.max(370 / Math.max(picture.rows.length - 1, 1), 104);
  const [places, titles] = [[], []];
  picture.rows.forEach((row, number) => {
    const [pitch, y] = [(width - 2 * MARGIN) / row.nodes, 56 + number * gap];
    titles.push(svg("text", { class: "title label", x: MARGIN, y: y - 30 }, row.title.toUpperCase()));
    for (let at = 0; at < row.nodes; at += 1) {
      places.push({ x: MARGIN + (at + 0.5) * pitch, y, pitch, width: Math.min(pitch - Math.min(pitch / 7, 12), 160) });
    }
  });
  const thickness = Math.max(Math.min(30 / Math.sqrt(picture.links.length), 6), 0.7);
  const endsOf = (link) => link.ends.map((end) => places[end]).sort((one, other) => one.y - other.y);
  const lookOf = (link) => `${endsOf(link)[0].y} ${classesOf("link", link, link.links, actions)} ${showShare(link.load)}`;
  // The fullest are drawn last, on top.
  const sorted = picture.links.toSorted((a, b) => a.load - b.load || a.down - b.down);
  const alike = [...Map.groupBy(sorted, lookOf).values()];
  const bands = alike.filter((own) => own.length > MOST_ALIKE).map((own) => drawBand(own, endsOf, actions));
  const lines = alike.filter((own) => own.length <= MOST_ALIKE).flat();
  const links = [...bands, ...lines.map((link) => drawLink(link, curve(endsOf(link)), thickness, actions))];
  const nodes = picture.nodes.map((node, at) => drawNode(node, places[at], actions));
  const ticks = nodes.flatMap((node) => [...node.querySelectorAll(".tick")]);
  return svg("svg", { width, height: places.at(-1).y + 40 }, links, titles, nodes, ticks);
}

function drawCage(cage, number, box, actions) {
  if (!cage) return svg("rect", { class: "empty", ...box });
  const dark = cage.load > 0.45 && cage.down < cage.links;
  const text = { class: dark ? "tiny hall" : "tiny", x: box.x + box.width / 2, y: box.y + box.height / 2 + 4 };
  const label = svg("text", text, cage.down ? "✕" : String(number));
  return clickable("cage", cage, cage.links, actions, svg("rect", { ...box, fill: colour(cage.load) }), label);
}

function drawChassis(picture, room, actions) {
  const [count, left] = [picture.cards[0].cages.length, 86];
  let across = count;
  while ((room - left - MARGIN) / across < 23 || (picture.cards.length < 8 && across > 18)) {
    across = Math.ceil(across / 2);
  }
  const size = Math.min((room - left - MARGIN) / across, 46);
  const cardHeight = Math.max(Math.ceil(count / across) * size, NODE_HEIGHT) + 10;
  const parts = picture.cards.flatMap((card, number) => {
    const top = MARGIN + number * cardHeight;
    const used = card.cages.filter(Boolean);
    const down = used.length > 0 && used.every((cage) => cage.down === cage.links);
    const node = { ...card, short: card.label, about: `${used.length} used`, switches: 1, down: +down, drained: 0 };
    const cages = card.cages.map((cage, at) => {
      const [x, y] = [left + (at % across) * size, top + Math.floor(at / across) * size];
      return drawCage(cage, at + 1, { x, y, width: size - 3, height: size - 3, rx: 3 }, actions);
    });
    return [drawNode(node, { x: 44, y: top + NODE_HEIGHT / 2, width: 66 }, actions), ...cages];
  });
  return svg("svg", { width: left + across * size + MARGIN, height: picture.cards.length * cardHeight + 2 * MARGIN }, parts);
}

export function draw(picture, room, actions) {
  const drawing = picture.cards ? drawChassis : picture.map_height ? drawMap : drawRows;
  const mostTraced = Math.max(0, ...picture.links.map((link) => link.traced));
  return drawing(picture, room, { ...actions, mostTraced, crowded: picture.links.length > 80 });
}
