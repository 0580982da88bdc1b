// Hands OpenCode's events to hypnod, in the shape of Claude Code's hooks.
// `hypnoctl setup opencode` writes this file, and `--remove` deletes it.
import { execFile } from "node:child_process";

const COMMAND = ["hypnoctl", "hook", "opencode"];
const TIMEOUT_MS = 10000;

const TOOLS = {
  bash: ({ command, description }) => ["Bash", { command, description }],
  write: ({ filePath, content }) => ["Write", { file_path: filePath, content }],
  edit: ({ filePath, oldString, newString }) => [
    "Edit",
    { file_path: filePath, old_string: oldString, new_string: newString },
  ],
  apply_patch: ({ patchText }) => ["apply_patch", { command: patchText }],
};

export const Hypnod = async ({ client, directory }) => {
  const sessions = new Map();
  let queue = Promise.resolve(); // One hook at a time keeps the steps in order.

  const sessionOf = (id) => sessions.get(id) ?? sessions.set(id, { id, said: [] }).get(id);
  const rootOf = (session) => (session.parent ? rootOf(sessionOf(session.parent)) : session);
  const warn = (message) =>
    client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {});

  const run = (event) =>
    new Promise((resolve) => {
      const options = { cwd: directory, timeout: TIMEOUT_MS };
      const child = execFile(COMMAND[0], COMMAND.slice(1), options, (error, stdout) => {
        try {
          if (error) throw error;
          const answer = JSON.parse(stdout || "{}");
          if (answer.systemMessage) warn(answer.systemMessage);
          resolve(answer.hookSpecificOutput?.additionalContext ?? "");
        } catch (problem) {
          warn(`hypnod: ${problem.message}`);
          resolve("");
        }
      });
      child.stdin?.on("error", () => {}).end(JSON.stringify(event)); // The callback reports it.
    });

  // Gives the text for the model, or "".
  const send = (session, name, fields = {}) => {
    const event = { session_id: rootOf(session).id, cwd: directory, model: session.model };
    if (session.parent) event.agent_id = session.id;
    return (queue = queue.then(() => run({ ...event, hook_event_name: name, ...fields })));
  };

  const stop = (session) => {
    const messages = session.said.splice(0);
    const name = session.parent ? "SubagentStop" : "Stop";
    if (messages.length) send(session, name, { messages });
  };

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const session = sessionOf(sessionID);
      session.model = message.model?.modelID;
      if (session.parent) return; // An agent wrote it, not the person.
      session.briefing ??= send(session, "SessionStart", { source: "startup" });
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      if (!typed.length) return;
      const prompt = typed.map((part) => part.text).join("\n");
      const text = await send(session, "UserPromptSubmit", { prompt });
      if (!text) return;
      const id = `${parts.at(-1).id}h`;
      parts.push({ id, sessionID, messageID: message.id, type: "text", synthetic: true, text });
    },

    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const briefing = await sessions.get(sessionID)?.briefing;
      if (briefing) system.push(briefing);
    },

    "experimental.text.complete": async ({ sessionID }, { text }) => {
      sessionOf(sessionID).said.push(text);
    },

    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      if (!Object.hasOwn(TOOLS, tool)) return;
      const [tool_name, tool_input] = TOOLS[tool](args);
      const tool_response = { stdout: result.output, exit_code: result.metadata?.exit };
      const fields = { tool_name, tool_input, tool_response };
      const text = await send(sessionOf(sessionID), "PostToolUse", fields);
      if (text) result.output += `\n\n${text}`;
    },

    event: async ({ event: { type, properties } }) => {
      if (type === "session.created") {
        sessionOf(properties.info.id).parent = properties.info.parentID;
      } else if (type === "session.idle") {
        stop(sessionOf(properties.sessionID));
      } else if (type === "session.compacted") {
        const session = sessionOf(properties.sessionID);
        const compact_summary = session.said.pop();
        if (session.parent) return;
        send(session, "PostCompact", { compact_summary });
        session.briefing = send(session, "SessionStart", { source: "compact" });
      }
    },

    dispose: async () => {
      for (const session of sessions.values()) {
        stop(session);
        if (session.briefing) send(session, "SessionEnd");
      }
      sessions.clear();
      await queue;
    },
  };
};
