// Answers the page's reads from the records that `hypnoctl dashboard` put into the file.

const records = JSON.parse(document.getElementById("records").textContent);

export const savedAt = records.status.now;

const memories = records.memories.map(([id, kind, seconds, text, tags, author, session, cherished]) =>
  ({ id, kind, seconds, text, tags, author, session, cherished }));
const dated = (memory) => memory && { ...memory, at: new Date(1000 * memory.seconds).toISOString() };
const byId = (all, id) => all.find((each) => each.id === id);

function page(field, all, { pageSize = 50, pageToken }, show = (item) => item) {
  const start = Number(pageToken ?? 0);
  const end = start + pageSize;
  return { [field]: all.slice(start, end).map(show), nextPageToken: end < all.length ? String(end) : "" };
}

function filtered({ kinds, tags, author, session, since, until }) {
  const [start, end] = [since ? Date.parse(since) / 1000 : -Infinity, until ? Date.parse(until) / 1000 : Infinity];
  return memories.filter((each) =>
    (!kinds.length || kinds.includes(each.kind)) && tags.every((tag) => each.tags.includes(tag)) &&
    (!author || each.author === author) && (!session || each.session === session) &&
    each.seconds >= start && each.seconds < end);
}

/** There is no model in a file, so a search is for texts with all the words. */
function having(query, all, text) {
  const wanted = query.toLowerCase().split(/\s+/);
  return all.filter((each) => {
    each.folded ??= text(each).toLowerCase();
    return wanted.every((word) => each.folded.includes(word));
  });
}

const ANSWERS = {
  ListNamespaces: () => ({ names: [records.status.namespace] }),
  GetStatus: () => records.status,
  GetProfile: () => records.profile,
  CompareModels: () => ({ models: records.models }),
  ListMemories: (request) => page("memories", filtered(request.filter), request, dated),
  GetMemory: ({ id }) => ({ memory: dated(byId(memories, id)) }),
  ListHistory: () => ({}),
  Recall({ query, filter, limit }) {
    const found = having(query, filtered(filter), (each) => `${each.text} ${each.tags.join(" ")}`);
    return { found: found.length, hits: found.slice(0, limit).map((each) => ({ memory: dated(each) })) };
  },
  ListMessages({ session, near, ...request }) {
    const all = memories.filter((each) => each.kind === "message" && each.session === session).reverse();
    const start = near ? Math.max(0, all.findIndex((each) => each.id === near) - 3) : 0;
    return page("messages", all.slice(start), request, (each) => ({ ...dated(each), role: each.author }));
  },
  ListFacts: ({ source, ...request }) => page("facts", records.facts.filter((each) =>
    (source ? each.sources?.includes(source) : !each.replacedBy)), request),
  GetFact: ({ id }) => ({ fact: byId(records.facts, id) }),
  ListSleepReports: (request) => page("reports", records.reports, request),
  GetSleepReport({ id }) {
    const report = byId(records.reports, id);
    if (!report) throw new Error("This copy does not have that cycle.");
    return { report };
  },
  ListProposals: (request) => page("proposals", records.proposals, request),
  ListLessons: (request) => page("lessons", records.lessons, request),
  ListSessions: (request) => page("sessions", records.sessions, request),
  GetSession: ({ id }) => ({ session: byId(records.sessions, id) }),
  ListEntities: (request) => page("entities", records.entities, request),
  GetEntity: ({ entity }) => ({ entity: byId(records.entities, entity) }),
  SearchEntities: ({ query, limit }) =>
    ({ hits: having(query, records.entities, (each) => each.name).slice(0, limit).map((entity) => ({ entity })) }),
  ListRelations: ({ source, target, ...request }) => page("relations", records.relations.filter((each) =>
    (source ? each.sourceId === source : each.targetId === target)), request),
};

export function answer(rpc, request) {
  return ANSWERS[rpc.split("/")[1]](request);
}

/** What the file has only a part of, as in "5,000 of the facts". */
export const parts = records.parts;
