// What can be done to memories, one or many. Each takes ids, and resolves to whether it went ahead.

import { confirmed, toast } from "./actions.js";
import { write } from "./api.js";
import { dropDraft } from "./editor.js";
import { count } from "./format.js";
import { changed, go, here } from "./route.js";

export const cherish = (ids) => apply(ids, "Cherished", ["Memory/Cherish", { cherished: true }]);
export const release = (ids) => apply(ids, "No longer cherishing", ["Memory/Cherish", { cherished: false }]);
export const restore = (ids) => apply(ids, "Restored", ["Memory/Restore"]);
export const forget = (ids) => apply(ids, "Forgot", ["Memory/Forget"], "Memory/Restore");

export async function erase(ids) {
  const question = `Erase ${memories(ids)} for good?`;
  const consequence =
    "The text leaves the disk, with its history, its merged repeats and the facts drawn only from it. There is no undo.";
  if (!(await confirmed(question, consequence, "Erase"))) return false;
  ids.forEach(dropDraft);
  if (ids.includes(here().id)) go(changed({ id: "" }), { replace: true });
  return apply(ids, "Erased", ["Memory/EraseMemory"]);
}

const memories = (ids) => count(ids.length, "memory", "memories");

/** Go on past a refusal, and say how far it got. */
async function apply(ids, verb, [rpc, request], inverse) {
  const namespace = here().ns;
  const done = [];
  const backups = new Set();
  let refusal;
  for (const id of ids) {
    try {
      const reply = await write(rpc, { ...request, namespace, id });
      reply.backups?.forEach((name) => backups.add(name));
      done.push(id);
    } catch (error) {
      refusal = error;
    }
  }
  if (!done.length) throw refusal;
  async function undo() {
    for (const id of done) await write(inverse, { namespace, id });
  }
  const said = [
    `${verb} ${memories(done)}.`,
    refusal && `${ids.length - done.length} failed: ${refusal.message}`,
    backups.size && `${count(backups.size, "backup")} made earlier may still hold the text.`,
  ];
  toast(said.filter(Boolean).join(" "), { undo: inverse && undo, failed: Boolean(refusal) });
  return true;
}
