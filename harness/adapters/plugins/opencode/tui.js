// OpenCode's interface side: the session in view and its state. Version 1 calls `tui`, 2 `setup`.
import { createEffect, createRoot } from "solid-js";
import { report, settings } from "../bridge.js";

/** Every session that has run in this pane. Those without a parent make up the pane's own state. */
class Sessions {
  #all = new Map();
  #shown;
  #isReady = false;

  constructor(describe) {
    this.describe = describe;
  }

  show(id) {
    while (id && this.describe(id)?.parentID) id = this.describe(id).parentID;
    this.#shown = id;
    this.#isReady = true;
    this.#reportOwn();
  }

  started(id) {
    this.#change(id, (session) => Object.assign(session, { busy: true, failed: false }));
  }

  failed(id) {
    this.#change(id, (session) => (session.failed = true));
  }

  ended(id) {
    this.#change(id, (session) => Object.assign(session, { busy: false, asks: new Map() }));
  }

  asked(id, request, kind) {
    this.#change(id, (session) => session.asks.set(request, kind));
  }

  answered(request) {
    for (const [id, { asks }] of this.#all) {
      if (asks.has(request)) this.#change(id, () => asks.delete(request));
    }
  }

  #change(id, apply) {
    if (!id) return;
    if (!this.#all.has(id)) this.#all.set(id, { asks: new Map() });
    const session = this.#all.get(id);
    apply(session);
    const { parentID, title } = this.describe(id) ?? {};
    session.isChild = Boolean(parentID);
    if (session.isChild) report({ id, title, ...stateOf([session], session) });
    this.#reportOwn();
  }

  #reportOwn() {
    if (!this.#isReady) return;
    const own = [...this.#all.values()].filter((session) => !session.isChild);
    const fields = { ...stateOf(own, this.#all.get(this.#shown)), session: this.#shown };
    const said = JSON.stringify(fields);
    // Saying the same again would end the host's wait for a parent to take up its child's result.
    if (said !== this.said) report(fields);
    this.said = said;
  }
}

function stateOf(sessions, shown) {
  const [kind] = sessions.flatMap((session) => [...session.asks.values()]);
  if (kind) return { state: "blocked", kind };
  if (sessions.some((session) => session.busy)) return { state: "working" };
  return { state: shown?.failed ? "error" : "idle" };
}

/** Fork the resumed session, or change its model, and show it. Once, though we may be reloaded. */
async function openChanged({ fork, modelOf, switchModel, navigate }) {
  if (!settings.change || globalThis.wipdeckOpened) return;
  globalThis.wipdeckOpened = true;
  const { model, variant } = settings.change;
  const sessionID = settings.change.fork ? await fork(settings.resume) : settings.resume;
  const [providerID, ...path] = model?.split("/") ?? [];
  const [id, before] = [path.join("/"), await modelOf(sessionID)];
  if (model && (before?.providerID !== providerID || before?.id !== id)) {
    await switchModel(sessionID, { providerID, id, variant: variant ?? undefined });
  }
  navigate(sessionID);
}

/** Follow the session in view, from when it is the one that was asked for. */
function watch(sessions, inView) {
  let isAwaited = Boolean(settings.resume);
  createRoot(() =>
    createEffect(() => {
      const { id, isReady } = inView();
      isAwaited &&= !id?.startsWith("ses");
      if (isReady && !isAwaited) sessions.show(id);
    }),
  );
}

function until(condition) {
  return new Promise((resolve) => createRoot(() => createEffect(() => condition() && resolve())));
}

async function tui({ client, event, route, state }) {
  const sessions = new Sessions((id) => state.session.get(id));
  const on = (type, handle) => event.on(type, ({ properties }) => handle(properties));
  const allowed = new Set();
  const answered = new BroadcastChannel("wipdeck-answered");
  answered.onmessage = ({ data }) => allowed.add(data);
  answered.unref();
  on("session.status", ({ sessionID, status }) =>
    status.type === "idle" ? sessions.ended(sessionID) : sessions.started(sessionID),
  );
  on("session.error", ({ sessionID, error }) => {
    if (error?.name !== "MessageAbortedError") sessions.failed(sessionID);
  });
  on("permission.asked", ({ sessionID, id, permission, tool }) => {
    if (permission === "bash" && allowed.delete(tool?.callID)) return;
    sessions.asked(sessionID, id, "permission");
  });
  on("question.asked", ({ sessionID, id }) => sessions.asked(sessionID, id, "question"));
  for (const type of ["permission.replied", "question.replied", "question.rejected"]) {
    on(type, ({ requestID }) => sessions.answered(requestID));
  }
  await openChanged({
    fork: async (sessionID) => (await client.session.fork({ sessionID })).data.id,
    modelOf: async (sessionID) => (await client.session.get({ sessionID })).data.model,
    // It takes a session's model from the last prompt that the interface has heard of.
    async switchModel(sessionID, { providerID, id, variant }) {
      const model = { providerID, modelID: id };
      const parts = [{ type: "text", text: `The model is now ${id}.`, synthetic: true }];
      const { data } = await client.session.prompt({ sessionID, model, variant, parts, noReply: true });
      await until(() => state.session.messages(sessionID).some((each) => each.id === data.info.id));
    },
    navigate: (sessionID) => route.navigate("session", { sessionID }),
  });
  watch(sessions, () => ({ id: route.current.params?.sessionID, isReady: state.ready }));
}

async function setup({ client, data, ui }) {
  const sessions = new Sessions((id) => data.session.get(id));
  const on = (type, handle) => data.on(type, (event) => handle(event.data));
  on("session.execution.started", ({ sessionID }) => sessions.started(sessionID));
  on("session.execution.failed", ({ sessionID }) => sessions.failed(sessionID));
  for (const outcome of ["succeeded", "interrupted", "failed"]) {
    on(`session.execution.${outcome}`, ({ sessionID }) => sessions.ended(sessionID));
  }
  on("permission.asked", ({ sessionID, id }) => sessions.asked(sessionID, id, "permission"));
  on("permission.replied", ({ requestID }) => sessions.answered(requestID));
  on("form.created", ({ form }) => sessions.asked(form.sessionID, form.id, "question"));
  on("form.replied", ({ id }) => sessions.answered(id));
  on("form.cancelled", ({ id }) => sessions.answered(id));
  await openChanged({
    fork: async (sessionID) => (await client.session.fork({ sessionID })).id,
    modelOf: async (sessionID) => (await client.session.get({ sessionID })).model,
    switchModel: (sessionID, model) => client.session.switchModel({ sessionID, model }),
    navigate: (sessionID) => ui.router.navigate({ type: "session", sessionID }),
  });
  watch(sessions, () => ({ id: ui.router.current().sessionID, isReady: true }));
}

export default { id: "wipdeck", tui, setup };
