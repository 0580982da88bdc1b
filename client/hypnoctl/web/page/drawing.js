// Draws an entity between what points to it and what it points to, so each path reads as a sentence.

import { el, svg } from "./dom.js";
import { clip, words } from "./format.js";

const PER_SIDE = 10;
const NODE = { width: 136, height: 32 };
const GAP = 150;
const ROW = 46;
const MARGIN = 8;
// In the narrow drawing: how far from the left the trunk runs, and how long its branches are.
const TRUNK = 20;
const BRANCH = 130;

/** Both layouts, of which the style sheet shows the one that fits. A side is -1 for in, 1 for out. */
export function drawing(entity, incoming, outgoing, linkTo) {
  const sides = [[-1, incoming.slice(0, PER_SIDE)], [1, outgoing.slice(0, PER_SIDE)]];
  const leftOut = Math.max(0, incoming.length - PER_SIDE) + Math.max(0, outgoing.length - PER_SIDE);

  function draw(name, { box, centre, branch }) {
    const branches = sides.flatMap(([side, relations]) => relations.map((relation, place) => {
      const { x, y, ...line } = branch(side, place, relations.length);
      const [text, id] = side < 0 ? [relation.source, relation.sourceId] : [relation.target, relation.targetId];
      return [edge(relation, y, line), svg("a", { href: linkTo(id), "aria-label": text }, node(text, x, y))];
    }));
    const attributes = { viewBox: box.join(" "), width: box[2], role: "group", "aria-label": `The graph around ${entity.name}` };
    return svg(`svg.${name}`, attributes, branches, svg("g.centre", node(entity.name, centre, 0)));
  }

  const [ins, outs] = sides.map(([, relations]) => relations.length);
  return el("div.drawing", draw("across", across(ins, outs)), draw("down", down(ins, outs)),
    leftOut && el("p.quiet", `${leftOut} more ${leftOut === 1 ? "is" : "are"} in the list below.`));
}

/** From left to right: a curve out of the centre, then a level stretch with the label and the arrow. */
function across(ins, outs) {
  const height = ROW * Math.max(2, ins, outs) + 2 * MARGIN;
  const reach = NODE.width + GAP;
  const [left, right] = [ins, outs].map((count) => NODE.width / 2 + MARGIN + (count ? reach : 0));
  function branch(side, place, count) {
    const y = ROW * (place - (count - 1) / 2);
    const [start, bend, end] = [0, 50, GAP].map((offset) => side * (NODE.width / 2 + offset));
    const middle = (start + bend) / 2;
    const path = `M${start} 0C${middle} 0 ${middle} ${y} ${bend} ${y}H${end}`;
    return { x: side * reach, y, path, label: (bend + end) / 2, tip: side < 0 ? bend : end, heading: 1 };
  }
  return { box: [-left, -height / 2, left + right, height], centre: 0, branch };
}

/** From top to bottom, for a phone: each relation branches off a trunk through the centre. */
function down(ins, outs) {
  const [bend, end] = [TRUNK + 12, TRUNK + BRANCH];
  function branch(side, place, count) {
    const y = ROW * (side < 0 ? place - count : place + 1);
    const path = `M${TRUNK} 0V${y - side * 12}Q${TRUNK} ${y} ${bend} ${y}H${end}`;
    return { x: end + NODE.width / 2, y, path, label: (bend + end) / 2, tip: side < 0 ? bend : end, heading: side };
  }
  const box = [-1, -ROW * (ins + 0.5), end + NODE.width + 2, ROW * (ins + outs + 1)];
  return { box, centre: NODE.width / 2, branch };
}

function node(name, x, y) {
  const { width, height } = NODE;
  return [
    svg("title", name),
    svg("rect", { x: x - width / 2, y: y - height / 2, width, height, rx: height / 2 }),
    svg("text", { x, y }, clip(name, 17)),
  ];
}

/** `label` and `tip` are places on the level stretch at `y`. The arrow's `heading` is 1 for right, -1 for left. */
function edge({ type, derived }, y, { path, label, tip, heading }) {
  return svg("g.edge", { class: derived && "derived" },
    svg("path", { d: path }),
    svg("path.arrow", { d: `M${tip} ${y}l${-7 * heading} -4v8z` }),
    svg("text", { x: label, y: y - 10 }, clip(words(type), 16)));
}
