// Draws an entity between what points to it and what it points to, so each path reads as a sentence.

import { el, svg } from "./dom.js";
import { clip, words } from "./format.js";

const PER_SIDE = 10;
const NODE = { width: 136, height: 32 };
const GAP = 150;
const ROW = 46;

export function drawing(entity, incoming, outgoing, linkTo) {
  const sides = [[-1, incoming.slice(0, PER_SIDE)], [1, outgoing.slice(0, PER_SIDE)]];
  const height = ROW * Math.max(2, ...sides.map(([, relations]) => relations.length)) + 16;
  const reach = NODE.width + GAP;
  const [left, right] = sides.map(([, relations]) => NODE.width / 2 + 8 + (relations.length ? reach : 0));
  const branches = sides.flatMap(([side, relations]) => relations.map((relation, place) => {
    const y = ROW * (place - (relations.length - 1) / 2);
    const [name, id] = side < 0 ? [relation.source, relation.sourceId] : [relation.target, relation.targetId];
    return [edge(side, y, relation), svg("a", { href: linkTo(id), "aria-label": name }, node(name, side * reach, y))];
  }));
  const box = { viewBox: `${-left} ${-height / 2} ${left + right} ${height}`, width: left + right };
  return el("div.drawing", svg("svg", { ...box, role: "group", "aria-label": `The graph around ${entity.name}` },
    branches, svg("g.centre", node(entity.name, 0, 0))));
}

function node(name, x, y) {
  const { width, height } = NODE;
  return [
    svg("title", name),
    svg("rect", { x: x - width / 2, y: y - height / 2, width, height, rx: height / 2 }),
    svg("text", { x, y }, clip(name, 17)),
  ];
}

/** A curve out of the centre, then a level stretch that carries the label and the arrow. */
function edge(side, y, { type, derived }) {
  const [start, bend, end] = [0, 50, GAP].map((offset) => side * (NODE.width / 2 + offset));
  const middle = (start + bend) / 2;
  const tip = side < 0 ? bend : end;
  return svg("g.edge", { class: derived && "derived" },
    svg("path", { d: `M${start} 0C${middle} 0 ${middle} ${y} ${bend} ${y}H${end}` }),
    svg("path.arrow", { d: `M${tip} ${y}l-7 -4v8z` }),
    svg("text", { x: (bend + end) / 2, y: y - 10 }, clip(words(type), 16)));
}
