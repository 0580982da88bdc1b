// The graph, around one entity at a time.

import { action, confirmed } from "./actions.js";
import { listing, read, savedAt, write } from "./api.js";
import { el } from "./dom.js";
import { drawing } from "./drawing.js";
import { clip, words } from "./format.js";
import { liveList, livePanel } from "./live.js";
import { quotation } from "./memory.js";
import { changed, go, here } from "./route.js";
import { searchField, split } from "./split.js";
import { chip, code, empty, heading, meta, prose, section } from "./widgets.js";

const RELATIONS = 200;
const MENTIONS = 5;

export function graph() {
  const search = (query) => async () => {
    const { hits = [] } = await read("Graph/SearchEntities", { query, limit: 30 });
    return { items: hits.map((hit) => hit.entity) };
  };
  return split({
    noun: "Entity",
    style: "wide",
    top: [heading("Graph", "People and things, and how they relate."), searchField("q", "Search entities")],
    list: ({ q }, onShow) => liveList({
      label: "Entities",
      load: q?.trim() ? search(q) : listing("Graph/ListEntities", "entities"),
      row: (entity) => el("div.row", el("div",
        el("a.opens.prose", { href: "#", dir: "auto" }, entity.name), about(entity, clip(entity.description, 80)))),
      none: q ? empty("Nothing matches", "Try another name.")
        : empty("No entities yet", "Sleep finds them in memories, and agents state them with ", code("h.graph.relate"), "."),
      onShow,
    }),
    detail: (id) => livePanel(() => load(id), detail),
  });
}

const about = (entity, ...more) => meta(chip(entity.type, "kind"), chip(entity.derived && "derived"), more);

async function load(id) {
  const { entity } = await read("Graph/GetEntity", { entity: id });
  if (!entity) return {};
  const [incoming, outgoing, { memories = [] }] = await Promise.all([
    read("Graph/ListRelations", { target: id, pageSize: RELATIONS }),
    read("Graph/ListRelations", { source: id, pageSize: RELATIONS }),
    savedAt ? {} : read("Graph/ListMentions", { entity: id, pageSize: MENTIONS }),
  ]);
  const strongest = ({ relations = [] }) =>
    relations.toSorted((a, b) => Boolean(a.derived) - Boolean(b.derived) || (b.weight ?? 0) - (a.weight ?? 0));
  const isPart = Boolean(incoming.nextPageToken || outgoing.nextPageToken);
  return { entity, incoming: strongest(incoming), outgoing: strongest(outgoing), memories, isPart };
}

function detail({ entity, incoming, outgoing, memories, isPart }) {
  if (!entity) return empty("This entity is gone", "Pick another from the list.");
  async function remove() {
    const consequence = "Its relations go with it. The memories that mention it stay. There is no undo.";
    if (await confirmed(`Remove ${clip(entity.name, 60)}?`, consequence, "Remove")) {
      await write("Graph/DeleteEntity", { entity: entity.id });
      go(changed({ id: "" }), { replace: true });
    }
  }
  const relations = [...new Map([...outgoing, ...incoming].map((each) =>
    [[each.sourceId, each.type, each.targetId].join(" "), each])).values()];
  return [
    about(entity, entity.aliases?.length && `also ${entity.aliases.join(", ")}`),
    el("h2.large.prose", { dir: "auto" }, entity.name),
    entity.description && prose(entity.description),
    relations.length ? [
      drawing(entity, incoming, outgoing, (id) => changed({ id })),
      section("Relations", el("ul.nested", relations.map(relation)),
        isPart && el("p.quiet", `These are the first ${RELATIONS} in each direction.`)),
    ] : el("p.quiet", "It has no relations."),
    memories.length && section("Mentioned in", memories.map(quotation)),
    el("div.buttons", action("Remove this entity", remove, { class: "danger" })),
  ];
}

function relation({ source, sourceId, type, target, targetId, derived }) {
  const end = (name, id) => el("bdi", id === here().id ? el("strong", name) : el("a", { href: changed({ id }) }, name));
  const sentence = clip(`${source} ${words(type)} ${target}`, 120);
  async function remove() {
    if (await confirmed("Remove this relation?", `${sentence}. There is no undo.`, "Remove")) {
      await write("Graph/Unrelate", { source: sourceId, type, target: targetId });
    }
  }
  return el("li", el("div.row",
    el("p.prose", end(source, sourceId), ` ${words(type)} `, end(target, targetId), " ", chip(derived && "derived")),
    el("div.buttons.small", action("Remove", remove, { "aria-label": `Remove: ${sentence}` }))));
}
