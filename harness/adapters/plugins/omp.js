// The extension for Oh My Pi. It is loaded once for the session and once for each subagent.
import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, resolve, sep } from "node:path";
import { giveUp, hook, judge, refuse, report, settings } from "./bridge.js";

const READING = ["read", "grep", "glob"];
const SERVER_PATIENCE_MS = 5_000;

export default function extension(pi) {
  const reportState = followState(pi);
  instruct(pi);
  if (settings.access) confine(pi);
  if (settings.headless) failFast(pi);
  const allow = approvals(pi);
  if (settings.servers.length) allowGivenTools(pi, allow);
  if (settings.guard.length) guard(pi, reportState, allow);
}

function followState(pi) {
  const say = (context, state, kind) => {
    const { sessionManager: session } = context;
    if (context.hasUI) return report({ state, kind, session: session.getSessionId() });
    if (!isSubagent(context)) return;
    const title = basename(session.getSessionFile(), ".jsonl");
    report({ state, kind, title, id: session.getSessionId() });
  };
  const on = (event, state, kind) => pi.on(event, (_, context) => say(context, state, kind));
  const settled = (_, context) => context.hasUI && say(context, context.isIdle() ? "idle" : "working");
  for (const event of ["session_start", "session_switch", "session_branch", "session_compact"]) {
    pi.on(event, settled);
  }
  on("agent_start", "working");
  on("tool_approval_requested", "blocked", "permission");
  on("tool_approval_resolved", "working");
  on("session_shutdown", "clear");
  pi.on("tool_execution_start", ({ toolName }, context) => {
    if (toolName === "ask") say(context, "blocked", "question");
  });
  pi.on("tool_execution_end", ({ toolName }, context) => {
    if (toolName === "ask") say(context, "working");
  });
  pi.on("auto_retry_end", ({ success }, context) => success || say(context, "error"));
  pi.on("agent_end", ({ messages, willContinue }, context) => {
    const failed = messages.findLast(({ role }) => role === "assistant")?.stopReason === "error";
    if (!willContinue) say(context, failed ? "error" : "idle");
  });
  return say;
}

function isSubagent({ sessionManager: session }) {
  return Boolean(session.getHeader()?.parentSession?.endsWith(".jsonl"));
}

/** It would otherwise start the first turn without the tools of a server that is slow to start. */
async function awaitServers(pi) {
  const servers = [...settings.servers, ...(settings.tools.length ? ["wipdeck"] : [])];
  const hasTools = (server) => pi.getAllTools().some((tool) => isOf(server, tool.name ?? tool));
  const deadline = Date.now() + SERVER_PATIENCE_MS;
  while (!servers.every(hasTools) && Date.now() < deadline) await Bun.sleep(10);
}

function instruct(pi) {
  let serversReady;
  pi.on("before_agent_start", async ({ systemPrompt }, context) => {
    if (!context.hasUI && isSubagent(context)) return;
    await Promise.all([hook("prompt"), (serversReady ??= awaitServers(pi))]);
    if (settings.instructions) return { systemPrompt: [...systemPrompt, settings.instructions] };
  });
  pi.on("session_compact", async (_, context) => {
    const content = context.hasUI && (await hook("compacted"));
    if (content) pi.sendMessage({ customType: "wipdeck", content, display: false });
  });
}

/** Below the retries that a setting turns off lie half a minute more, which only `fetch` sees. */
function failFast(pi) {
  const { fetch } = globalThis;
  let provider;
  pi.on("agent_start", (_, { model }) => void (provider = model?.baseUrl));
  const watched = async (target, options) => {
    const isTurn = options?.method === "POST" && provider && String(target).startsWith(provider);
    const response = await fetch(target, options).catch((error) => {
      if (isTurn && !options.signal?.aborted) giveUp(error.message);
      throw error;
    });
    if (isTurn && (response.status === 429 || response.status >= 500)) {
      giveUp(`HTTP ${response.status}: ${await response.clone().text()}`);
    }
    return response;
  };
  globalThis.fetch = Object.assign(watched, fetch);
}

/** The user's own allow rules would get past the approval mode; they do not get past this. */
function confine(pi) {
  pi.on("tool_call", ({ toolName, input }, { cwd }) =>
    blockOnRefusal(async () => {
      const tool = calledTool(toolName, input);
      if (isGiven(tool)) return;
      if (settings.access !== "none" && [...READING, ...settings.tools].includes(tool)) return;
      if (settings.access !== "edit" || !["edit", "write", "bash"].includes(tool)) {
        refuse(`this role may not use ${tool}`);
      }
      const paths = tool === "bash" ? [] : (input.paths ?? [input.path]);
      if (!paths.every((path) => isInside(cwd, path))) refuse("that is outside the checkout");
    }),
  );
}

/** A tool of an MCP server is called by writing to its address. */
function calledTool(toolName, input) {
  return (toolName === "write" && input.path?.match(/^xd:\/\/(.*)/)?.[1]) || toolName;
}

function isOf(server, tool) {
  return tool.startsWith(`mcp__${server.toLowerCase().match(/[a-z0-9]+/g)?.join("_")}_`);
}

function isGiven(tool) {
  return settings.servers.some((server) => isOf(server, tool));
}

/** No rule covers a whole server, and the names of its tools are known only once it runs. */
function allowGivenTools(pi, allow) {
  pi.on("tool_call", ({ toolName, input }, context) => {
    const tool = calledTool(toolName, input);
    if (isGiven(tool)) allow(tool, true, context);
  });
}

/** Gives a function that allows a tool, or no longer. The user's own rule for it wins. */
function approvals(pi) {
  const allowed = {};
  return (tool, isAllowed, context) => {
    if ((!context.hasUI && isSubagent(context)) || isAllowed === tool in allowed) return;
    if (isAllowed) allowed[tool] = "allow";
    else delete allowed[tool];
    const live = pi.pi.settings;
    live.clearOverride("tools.approval");
    const own = live.get("tools.approval");
    if (Object.keys(allowed).length) live.override("tools.approval", { ...allowed, ...own });
  };
}

function isInside(folder, path) {
  if (!path || /^[~@]|:\/\//.test(path)) return false;
  let existing = resolve(folder, path);
  while (!existsSync(existing)) existing = dirname(existing);
  return (realpathSync(existing) + sep).startsWith(realpathSync(folder) + sep);
}

/** No event can approve one call, so bash is allowed only while every pending call is. */
function guard(pi, reportState, allow) {
  const pending = new Map();
  const update = (context) => {
    allow("bash", pending.size > 0 && [...pending.values()].every(Boolean), context);
  };
  pi.on("tool_call", ({ toolName, toolCallId, input }, context) =>
    blockOnRefusal(async () => {
      if (toolName !== "bash") return;
      pending.set(toolCallId, false);
      update(context);
      const session = context.sessionManager.getSessionId();
      const { decision, reason } = await judge(session, context.cwd, input.command, input.cwd);
      if (decision === "confirm") await confirm(context, input.command, reason, reportState);
      // The guard has not seen the variables that a call may set.
      const isPlain = Object.keys(input.env ?? {}).length === 0;
      pending.set(toolCallId, decision === "confirm" || (decision === "allow" && isPlain));
      update(context);
    }),
  );
  pi.on("turn_end", (_, context) => {
    pending.clear();
    update(context);
  });
}

async function confirm(context, command, reason, reportState) {
  if (!context.hasUI) refuse(reason);
  reportState(context, "blocked", "permission");
  const question = `Allow tool: bash\nReason: ${reason}\nCommand: ${command}`;
  const choice = await context.ui.select(question, ["Approve", "Deny"]);
  reportState(context, "working");
  if (choice !== "Approve") refuse("the user declined this command");
}

function blockOnRefusal(check) {
  return check().catch(({ message }) => ({ block: true, reason: message }));
}
