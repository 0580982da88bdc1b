// Calls the daemon over Connect. A saved copy of the page is answered from its own records.

import { here } from "./route.js";

const recorded = document.getElementById("records") && (await import("./recorded.js"));

/** When this copy was saved, or nothing if the page is live. */
export const savedAt = recorded?.savedAt;
export const savedParts = recorded?.parts ?? [];

/** An error as Connect gives it. The code is "unreachable" when the server itself is away. */
class RpcError extends Error {
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

/** Call an RPC, named as in "Memory/Recall", with a request as it stands. */
export async function call(rpc, request = {}) {
  if (recorded) return recorded.answer(rpc, request);
  return (await post(rpc, "application/json", JSON.stringify(request))).json();
}

export function read(rpc, request) {
  return call(rpc, { namespace: here().ns, ...request });
}

export function write(rpc, request) {
  return read(rpc, { agent: "page", requestId: crypto.randomUUID(), ...request });
}

/** Read memories without counting as a use of them. */
export function look(rpc, request) {
  return read(rpc, { ...request, touch: false });
}

/** A paged listing in the form that liveList() takes. */
export function listing(rpc, field, request, send = read) {
  return async (page) => {
    const reply = await send(rpc, { ...request, ...page });
    return { items: reply[field] ?? [], next: reply.nextPageToken };
  };
}

export const timeZone = Intl.DateTimeFormat().resolvedOptions().timeZone;

/** Call `onReply` at once, and whenever the namespace changes, until the stream ends. */
export async function watch(onReply, signal) {
  const request = new TextEncoder().encode(JSON.stringify({ namespace: here().ns }));
  const head = new DataView(new ArrayBuffer(5));
  head.setUint32(1, request.length);
  const body = new Blob([head, request]);
  const response = await post("Event/WatchEvents", "application/connect+json", body, signal);
  for await (const [isLast, message] of envelopes(response.body.getReader())) {
    if (isLast) throw new RpcError(message.error ?? { code: "unavailable" });
    onReply();
  }
}

async function* envelopes(reader) {
  let bytes = new Uint8Array();
  for (let chunk; !(chunk = await reader.read()).done; ) {
    bytes = new Uint8Array(await new Blob([bytes, chunk.value]).arrayBuffer());
    while (bytes.length >= 5) {
      const end = 5 + new DataView(bytes.buffer, bytes.byteOffset).getUint32(1);
      if (bytes.length < end) break;
      yield [bytes[0] & 2, JSON.parse(new TextDecoder().decode(bytes.subarray(5, end)))];
      bytes = bytes.subarray(end);
    }
  }
}

async function post(rpc, type, body, signal) {
  const headers = { "Content-Type": type, "Hypnod-Key": localStorage.getItem("key") ?? "" };
  const path = `/hypnod.v1.${rpc.replace("/", "Service/")}`;
  const response = await fetch(path, { method: "POST", headers, body, signal }).catch(() => {
    throw new RpcError({ code: "unreachable", message: "The page's server does not answer." });
  });
  if (!response.ok) throw new RpcError(await response.json());
  return response;
}
