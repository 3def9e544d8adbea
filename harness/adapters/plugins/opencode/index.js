// OpenCode's server side: instructions, hooks and the guard. Version 1 calls `server`, 2 `setup`.
import { giveUp, hook, judge, refuse, settings } from "../bridge.js";

const READING = ["read", "glob", "grep"];
const WRITING = ["apply_patch"]; // its name has the shape of a server's tool
const SERVER_PATIENCE_MS = 30_000;

const subagents = new Set();
const running = new Set();
const reminders = new Map(); // by session: what it is told again since its last compaction
const verdicts = new Map(); // by tool call, until that ends

async function beforePrompt(session) {
  if (!subagents.has(session)) await hook("prompt");
}

function compacted(session) {
  if (!subagents.has(session)) reminders.set(session, hook("compacted"));
}

async function instructions(session) {
  if (!session || subagents.has(session)) return [];
  return [settings.instructions, await reminders.get(session)].filter(Boolean);
}

/** Holds even if the user, or OpenCode, picks another agent than the confined one. */
function checkAccess(tool) {
  const isGiven = ["wipdeck", ...settings.servers].some((name) => tool.startsWith(`${name}_`));
  const reads = READING.includes(tool) || (isGiven && !WRITING.includes(tool));
  // Version 2 counts some of its own tools as edits, though they reach beyond the checkout.
  const reachesOut = settings.headless && tool.startsWith("opencode_");
  if (reachesOut || settings.access === "none" || (settings.access === "read" && !reads)) {
    refuse(`this role may not use ${tool}`);
  }
}

async function server({ client, directory }) {
  // Tells the interface which requests are about to be answered without the user.
  const answered = new BroadcastChannel("wipdeck-answered");
  answered.unref();
  return {
    "chat.message": ({ sessionID }) => beforePrompt(sessionID),
    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      system.push(...(await instructions(sessionID)));
    },
    async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
      checkAccess(tool);
      if (tool !== "bash") return;
      const verdict = await judge(sessionID, directory, args.command, args.workdir);
      if (verdict.decision === "confirm") refuse(verdict.reason); // no plugin can raise a prompt
      if (verdict.decision !== "allow") return;
      verdicts.set(callID, verdict);
      answered.postMessage(callID);
    },
    "tool.execute.after": async ({ callID }) => void verdicts.delete(callID),
    async event({ event: { type, properties: data } }) {
      if (type === "session.created" && data.info.parentID) subagents.add(data.info.id);
      if (type === "session.compacted") compacted(data.sessionID);
      if (type === "session.status" && data.status.type === "retry" && settings.headless) {
        giveUp(data.status.message);
      }
      if (type === "permission.asked" && data.permission === "bash" && verdicts.has(data.tool?.callID)) {
        const path = { id: data.sessionID, permissionID: data.id };
        await client.postSessionIdPermissionsPermissionId({ path, body: { response: "once" } });
      }
    },
  };
}

async function setup({ event, location, mcp, permission, session, tool }) {
  if (!session?.hook) return;
  let serversReady;
  await session.hook("prompt", async ({ sessionID }) => {
    if (settings.servers.length) await (serversReady ??= awaitServers(mcp, tool));
    await beforePrompt(sessionID);
  });
  await session.hook("context", async ({ sessionID, system, tools }) => {
    if (settings.access === "none") delete tools.skill; // which no rule removes
    for (const text of await instructions(sessionID)) system.push({ type: "text", text });
  });
  await session.hook("retry", (attempt) => {
    if (settings.headless) attempt.decision = { retry: false };
  });
  await tool.hook("execute.before", async ({ tool, sessionID, id, input }) => {
    checkAccess(tool);
    if (tool !== "shell" && tool !== "bash") return;
    verdicts.set(id, await judge(sessionID, location.directory, input.command, input.workdir));
  });
  await tool.hook("execute.after", ({ id }) => void verdicts.delete(id));
  // What the user's own rules deny never gets this far.
  await permission.hook("evaluate", (request) => {
    const verdict = request.action === "shell" && verdicts.get(request.source?.id);
    request.effect = { allow: "allow", confirm: "ask" }[verdict?.decision] ?? request.effect;
  });
  follow(event.subscribe()).catch(() => {});
  interruptAtShutdown(session);
}

/** It would otherwise start the first turn without the tools of a server that is slow to start. */
async function awaitServers(mcp, tool) {
  const isPending = ({ name, status }) => settings.servers.includes(name) && status.status === "pending";
  const deadline = Date.now() + SERVER_PATIENCE_MS;
  while (Date.now() < deadline && (await mcp.list()).data.some(isPending)) {
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
  await tool.reload();
}

/** The shared service would take up any turn that is left unfinished, with nobody watching. */
function interruptAtShutdown(session) {
  const theirs = process.listeners("SIGTERM");
  let stopping;
  const stop = async () => {
    const ended = (sessionID) => session.interrupt({ sessionID }).then(() => session.wait({ sessionID }));
    await Promise.allSettled([...running].map(ended));
    for (const listener of theirs) listener("SIGTERM");
  };
  for (const signal of ["SIGTERM", "SIGHUP"]) process.on(signal, () => (stopping ??= stop()));
  for (const listener of theirs) process.off("SIGTERM", listener);
}

async function follow(events) {
  for await (const { type, data } of events) {
    if (type === "session.created" && data.parentID) subagents.add(data.sessionID);
    if (type === "session.execution.started") running.add(data.sessionID);
    else if (type.startsWith("session.execution.")) running.delete(data.sessionID);
    if (type === "session.compaction.ended") compacted(data.sessionID);
  }
}

export default { id: "wipdeck", server, setup };
