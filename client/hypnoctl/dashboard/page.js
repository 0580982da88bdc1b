"use strict";
// Stored text reaches the page only through append() and textContent, never as markup.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("contents").textContent);
const [WIDTH, HEIGHT, PAGE, DAY] = [560, 270, 50, 864e5];

const count = (number) => number.toLocaleString("en");
const percent = (share) => (share === null ? "–" : `${Math.round(100 * share)}%`);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const quiet = (text) => html("p", { class: "quiet" }, text);
const cell = (...children) => html("td", {}, ...children);
const textCell = (...children) => html("td", { class: "text" }, ...children);
const chart = (label, shapes) =>
  svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": label }, ...shapes);

function table(id, titles, rows, toCells, empty) {
  const head = html("tr", {}, ...titles.map((title) => html("th", {}, title)));
  const body = rows.map((row) => html("tr", {}, ...toCells(row)));
  byId(id).replaceChildren(rows.length ? html("table", {}, head, ...body) : quiet(empty));
}

function showHeader() {
  document.title = `${data.namespace} · hypnod`;
  byId("namespace").textContent = data.namespace;
  byId("made").textContent = `hypnod, as of ${data.made}`;
  for (const [name, total] of Object.entries(data.totals)) {
    byId("totals").append(html("div", {}, html("dt", {}, name), html("dd", {}, count(total))));
  }
  byId("degraded").append(...data.degraded.map((problem) => html("li", {}, problem)));
}

function showGrowth() {
  const added = new Map(data.cycles.map(([day]) => [day, 0]));
  for (const memory of data.memories) added.set(memory[3], (added.get(memory[3]) ?? 0) + 1);
  const days = [...added.keys()].sort();
  if (!days.length) return byId("growth").append(quiet("Nothing has been remembered yet."));

  const [left, right, top, floor, base] = [52, WIDTH - 8, 10, 195, 248];
  const [start, end] = [Date.parse(days[0]) - DAY, Date.parse(days.at(-1))];
  const x = (time) => left + ((time - start) / (end - start)) * (right - left);
  const most = Math.max(data.totals.memories, 1);
  const y = (total) => floor - (total / most) * (floor - top);
  let total = Math.max(data.totals.memories - data.memories.length, 0);
  let curve = `M${left},${y(total)}`;
  for (const day of days) curve += `L${x(Date.parse(day))},${y((total += added.get(day)))}`;

  const label = (text, x, y, anchor) => svg("text", { x, y, "text-anchor": anchor }, text);
  const changes = ([, , counts]) => Object.values(counts).reduce((sum, each) => sum + each, 0);
  const busiest = Math.max(1, ...data.cycles.map(changes));
  const shapes = [
    svg("path", { class: "area", d: `${curve}V${floor}H${left}Z` }),
    ...[...new Set([0, Math.round(most / 2), most])].flatMap((tick) => [
      svg("line", { x1: left, x2: right, y1: y(tick), y2: y(tick) }),
      label(count(tick), left - 8, y(tick) + 4, "end"),
    ]),
    svg("path", { class: "curve", d: curve }),
    svg("line", { x1: left, x2: right, y1: base, y2: base }),
    ...data.cycles.map((cycle) => {
      const [day, outcome, counts] = cycle;
      const height = 4 + (36 * changes(cycle)) / busiest;
      const did = Object.entries(counts).map(([what, times]) => `, ${times} ${what}`).join("");
      const box = { x: x(Date.parse(day)) - 2, y: base - height, width: 4, height, rx: 1 };
      return svg("rect", { class: `cycle ${outcome}`, ...box }, svg("title", {}, `${day}: ${outcome}${did}`));
    }),
    label("sleep", left - 8, base, "end"),
    label(days[0], left, HEIGHT - 5, "start"),
    label(days.at(-1), right, HEIGHT - 5, "end"),
  ];
  const caption = `Today's memories by their dates, above ${count(data.cycles.length)} sleep cycles by how much they changed.`;
  byId("growth").append(chart(caption, shapes), quiet(caption));
}

// Nodes push each other away and edges pull, from a fixed start, so that it always looks the same.
function layOut(nodes, edges) {
  const points = nodes.map((_, n) => ({ x: 9 * Math.sqrt(n) * Math.cos(2.4 * n), y: 9 * Math.sqrt(n) * Math.sin(2.4 * n) }));
  for (let step = 8; step > 0.05; step *= 0.985) {
    const forces = points.map(({ x, y }) => ({ x: -0.05 * x, y: -0.09 * y }));
    const push = (a, b, strength) => {
      const [dx, dy] = [points[a].x - points[b].x, points[a].y - points[b].y];
      const share = strength(Math.hypot(dx, dy) + 0.1);
      forces[a].x += dx * share; forces[a].y += dy * share;
      forces[b].x -= dx * share; forces[b].y -= dy * share;
    };
    points.forEach((_, a) => { for (let b = 0; b < a; b++) push(a, b, (far) => 120 / far ** 2); });
    for (const [a, b] of edges) push(a, b, () => -0.4 / Math.min(nodes[a][1], nodes[b][1]));
    points.forEach((point, n) => {
      const scale = Math.min(1, step / (Math.hypot(forces[n].x, forces[n].y) || 1));
      point.x += forces[n].x * scale; point.y += forces[n].y * scale;
    });
  }
  const limits = [["x", 55, WIDTH - 55], ["y", 26, HEIGHT - 12]];
  for (const [axis, from, to] of limits) {
    const values = points.map((point) => point[axis]);
    const [low, high] = [Math.min(...values) - 1, Math.max(...values) + 1];
    for (const point of points) point[axis] = from + ((point[axis] - low) / (high - low)) * (to - from);
  }
  for (let round = 0; round < 200; round++) {
    separate(points, nodes.map(([name]) => 3.2 * Math.min(name.length, 18) + 4));
    for (const [axis, from, to] of limits) for (const point of points) point[axis] = Math.min(Math.max(point[axis], from), to);
  }
  return points;
}

// Moves apart those whose labels would overlap, the shorter way.
function separate(points, halfWidths) {
  points.forEach((a, m) => points.slice(0, m).forEach((b, n) => {
    const overlap = { x: halfWidths[m] + halfWidths[n] - Math.abs(a.x - b.x), y: 32 - Math.abs(a.y - b.y) };
    const axis = overlap.x < 2 * overlap.y ? "x" : "y";
    const shift = overlap.x > 0 && overlap.y > 0 ? (a[axis] < b[axis] ? -1 : 1) : 0;
    a[axis] += shift; b[axis] -= shift;
  }));
}

function showGraph() {
  const { nodes, edges, isPart } = data.graph;
  if (!nodes.length) return byId("graph").append(quiet("Nothing has been related yet."));
  const points = layOut(nodes, edges);
  const radius = (n) => 4 + 5 * Math.sqrt(nodes[n][1] / nodes[0][1]);
  const shapes = [
    ...edges.map(([a, b, type]) => {
      const ends = { x1: points[a].x, y1: points[a].y, x2: points[b].x, y2: points[b].y };
      return svg("line", { class: "edge", ...ends }, svg("title", {}, `${nodes[a][0]} ${type} ${nodes[b][0]}`));
    }),
    ...points.map(({ x, y }, n) => svg("circle", { class: "node", cx: x, cy: y, r: radius(n) }, svg("title", {}, nodes[n][0]))),
    ...points.map(({ x, y }, n) => {
      const letters = [...nodes[n][0]];
      const name = letters.length > 18 ? `${letters.slice(0, 17).join("")}…` : nodes[n][0];
      return svg("text", { class: "name", x, y: y - radius(n) - 3, "text-anchor": "middle" }, name);
    }),
  ];
  const caption = `${isPart ? `The ${nodes.length} best connected entities. ` : ""}Point at a line to read its relation.`;
  byId("graph").append(chart("Entities and their relations", shapes), quiet(caption));
}

function showTables() {
  table("failures", ["Error, and its best fix", "Seen"], data.failures, ([error, times, fix]) => [
    textCell(html("code", {}, error), fix ? html("p", { class: "fix" }, fix) : quiet("No fix is known.")),
    cell(count(times)),
  ], "No failure has recurred.");
  table("models", ["Model", "Score", "Compliance", "Tests pass", "Sessions"], data.models,
    ([model, sessions, score, compliance, passing]) => [
      cell(model),
      score === null ? cell("–") : cell(html("span", { class: "bar", style: `width: ${score}px` }), Math.round(score)),
      cell(compliance === null ? "–" : Math.round(compliance)),
      cell(percent(passing)),
      cell(count(sessions)),
    ], "No session with a model has ended.");
  table("proposals", ["Decide with hypnoctl review", "Sure"], data.proposals, ([, , confidence, summary, evidence]) => [
    textCell(summary, ...evidence.filter(Boolean).map(quiet)),
    cell(percent(confidence)),
  ], "None is pending.");
}

function showMemories() {
  const chosen = { kinds: new Set(), states: new Set() };
  let searchable, shown = PAGE;

  function refresh() {
    const words = byId("filter").value.toLowerCase().split(/\s+/).filter(Boolean);
    if (words.length) searchable ??= data.memories.map(([id, , , , text, tags]) => `${id} ${text} ${tags}`.toLowerCase());
    const admits = (group, value) => !chosen[group].size || chosen[group].has(value);
    const found = data.memories.filter(([, kind, state], n) =>
      admits("kinds", kind) && admits("states", state) && words.every((word) => searchable[n].includes(word)));
    table("memories", ["Date", "Kind", "Text", "State", "Id"], found.slice(0, shown),
      ([id, kind, state, day, text, tags, cherished]) => [
        cell(day),
        cell(kind),
        textCell(text, ...[...(cherished ? ["★ cherished"] : []), ...tags].map((tag) => html("span", { class: "tag" }, tag))),
        cell(state),
        cell(html("code", { class: "id" }, id)),
      ], "No memory matches.");
    const isCut = data.memories.length < data.totals.memories;
    byId("matches").textContent = `${count(Math.min(shown, found.length))} of ${count(found.length)} shown.`
      + (isCut ? ` This file has only the latest ${count(data.memories.length)}.` : "");
    byId("more").hidden = found.length <= shown;
  }
  const restart = () => { shown = PAGE; refresh(); };

  for (const group of ["kinds", "states"]) {
    for (const [name, total] of Object.entries(data[group]).filter(([, total]) => total).sort((a, b) => b[1] - a[1])) {
      const chip = html("button", { "aria-pressed": false }, `${name} ${count(total)}`);
      chip.addEventListener("click", () => {
        if (!chosen[group].delete(name)) chosen[group].add(name);
        chip.setAttribute("aria-pressed", chosen[group].has(name));
        restart();
      });
      byId(group).append(chip);
    }
  }
  byId("filter").addEventListener("input", restart);
  byId("more").addEventListener("click", () => { shown += 4 * PAGE; refresh(); });
  refresh();
}

showHeader();
showGrowth();
showGraph();
showTables();
showMemories();
