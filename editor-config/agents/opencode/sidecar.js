// Sends OpenCode's events to `sidecar hook`. `sidecar setup opencode` writes this file, and replaces it.
import { execFile } from "node:child_process";

const COMMAND = ["sidecar", "hook", "--host", "opencode"];
const WRITING_TOOLS = new Set(["edit", "multiedit", "write", "apply_patch", "bash"]);

export const Sidecar = async ({ directory }) => {
  const parents = new Map();
  const briefings = new Map();
  const rootOf = (session) => (parents.has(session) ? rootOf(parents.get(session)) : session);

  // Resolves to an empty reply on any failure, such as that Sidecar is not installed.
  const send = (name, session, fields) =>
    new Promise((resolve) => {
      const child = execFile(COMMAND[0], COMMAND.slice(1), { timeout: 20_000 }, (_, output) => {
        try {
          resolve(JSON.parse(output).hookSpecificOutput ?? {});
        } catch {
          resolve({});
        }
      });
      const who = { session_id: rootOf(session), agent_id: parents.has(session) ? session : undefined };
      child.stdin.on("error", () => {});
      child.stdin.end(JSON.stringify({ hook_event_name: name, cwd: directory, ...who, ...fields }));
    }).catch(() => ({}));

  const sendTool = (name, { tool, sessionID, callID }, args) =>
    send(name, sessionID, { tool_name: tool, tool_input: args, tool_use_id: callID });

  const end = async (session) => {
    if (briefings.delete(session)) await send(parents.has(session) ? "SubagentStop" : "SessionEnd", session);
  };

  return {
    // The system prompt is built anew for each request and is never stored, so the whole briefing goes
    // into every one, also in a resumed conversation.
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      if (!sessionID) return;
      if (!briefings.get(sessionID)) {
        const name = parents.has(sessionID) ? "SubagentStart" : "SessionStart";
        briefings.set(sessionID, send(name, sessionID, { source: "clear" }));
      }
      const { additionalContext } = await briefings.get(sessionID);
      if (additionalContext) system.push(additionalContext);
    },

    "tool.execute.before": async (call, { args }) => {
      if (!WRITING_TOOLS.has(call.tool) && !call.tool.startsWith("sidecar_")) return;
      const reply = await sendTool("PreToolUse", call, args);
      if (reply.permissionDecision === "deny") throw new Error(reply.permissionDecisionReason);
    },

    "tool.execute.after": async (call, result) => {
      if (!WRITING_TOOLS.has(call.tool)) return;
      const { additionalContext } = await sendTool("PostToolUse", call, call.args);
      if (additionalContext) result.output += `\n\n${additionalContext}`;
    },

    event: async ({ event: { type, properties } }) => {
      const session = properties?.sessionID ?? properties?.info?.id;
      if (type.startsWith("session.") && properties.info?.parentID) parents.set(session, properties.info.parentID);
      if (type === "session.compacted") briefings.set(session, undefined);
      if (type === "session.deleted" || (type === "session.idle" && parents.has(session))) await end(session);
    },

    dispose: () => Promise.all([...briefings.keys()].map(end)),
  };
};
