// What the plugins for OpenCode and Oh My Pi share: their settings, the status pipe, the hooks.
import { execFile } from "node:child_process";
import { closeSync, constants, openSync, readFileSync, writeSync } from "node:fs";

const PATIENCE_MS = 20_000;
const MAX_TITLE_LENGTH = 200;

export const settings = JSON.parse(readFileSync(`${process.env.WIPDECK_LAUNCH}/plugin.json`, "utf8"));

/** Tell the host, in the fields of OSC 7501. It may be gone, which must not harm the harness. */
export function report({ title, ...fields }) {
  fields.title = title && Buffer.from(title.slice(0, MAX_TITLE_LENGTH)).toString("base64");
  const given = Object.entries(fields).filter(([, value]) => value);
  let pipe;
  try {
    pipe = openSync(process.env.WIPDECK_STATUS, constants.O_WRONLY | constants.O_NONBLOCK);
    writeSync(pipe, `${given.map((field) => field.join("=")).join(":")}\n`);
  } catch {
  } finally {
    if (pipe !== undefined) closeSync(pipe);
  }
}

/** What the command prints, or undefined if it fails. */
function run([program, ...words], input = "") {
  return new Promise((resolve) => {
    const child = execFile(program, words, { timeout: PATIENCE_MS }, (error, output) =>
      resolve(error ? undefined : output),
    );
    child.stdin?.on("error", () => {}).end(input);
  }).catch(() => undefined);
}

export async function hook(event) {
  const command = settings.hooks[event];
  return (command.length && (await run(command))) || "";
}

/** The guard's verdict on a shell command: allow, ask or confirm. A denial is thrown. */
export async function judge(session, cwd, command, workdir) {
  if (!settings.guard.length) return { decision: "ask" };
  const call = { session_id: session, cwd, tool_input: { command, workdir } };
  let verdict = { decision: "confirm", reason: settings.guardFailed };
  try {
    verdict = JSON.parse(await run(settings.guard, JSON.stringify(call)));
  } catch {}
  if (verdict.decision === "deny") refuse(verdict.reason);
  return verdict;
}

export function refuse(reason) {
  throw new Error(`wipdeck: ${reason}`);
}

/** Have the caller end this headless call, rather than let the harness retry for minutes. */
export function giveUp(cause) {
  process.stdout.write(`${JSON.stringify({ type: "wipdeck.provider_failed", cause })}\n`);
}
