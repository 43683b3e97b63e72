// What only a scenario looks at: the package's prints, the editor's text, the active tools and every event.

import { format } from "node:util";
import { emit, serialize } from "./channel.ts";
import { calledByPackage, current } from "./state.ts";
import type { ExtensionAPI, Session, UI } from "./types.ts";
import { firstSight, wrap } from "./wrap.ts";

let watching = false;
/** The events that extensions can hook, if every event is to be told. */
let hookable: string[] | undefined;

/** Must run before the package loads, since it may print at once. */
export function watchScenario(events: string[] | null): void {
  [watching, hookable] = [true, events ?? undefined];
  for (const level of ["log", "info", "warn", "error", "debug"] as const) {
    wrap(console, level, (proceed, _console, ...args: unknown[]) => {
      if (calledByPackage()) emit("console", { key: level, text: format(...args) });
      return proceed();
    });
  }
  for (const name of ["stdout", "stderr"] as const) {
    wrap(process[name] as { write(chunk: string | Uint8Array): boolean }, "write", (proceed, _stream, chunk) => {
      if (calledByPackage()) emit("console", { key: name, text: Buffer.from(chunk).toString() });
      return proceed();
    });
  }
}

/** Outside a terminal, the editor is the client's, and holds what the package last put there. */
let draft = "";
const told = new Map<string, string>();

/** Tells of the editor's text and the active tools, where they have changed. */
export function reportState(): void {
  if (!watching) return;
  const states = { editor: current.terminal?.editor.getText() ?? draft, active: current.session?.getActiveToolNames() ?? [] };
  for (const [kind, data] of Object.entries(states)) {
    if (told.get(kind) !== String(data)) emit(kind, { data });
    told.set(kind, String(data));
  }
}

export function watchEditor(ui: UI): void {
  if (!watching) return;
  for (const method of ["setEditorText", "pasteToEditor"] as const) {
    wrap(ui, method, (proceed, _ui, text) => {
      proceed();
      draft = String(text);
      reportState();
    });
  }
}

let askedForFile = false;

/** Reports whether the package has asked where the session is saved, since the last call. */
export function newlyAskedForFile(): boolean {
  const asked = askedForFile;
  askedForFile = false;
  return asked;
}

export function watchSessionState(session: Session): void {
  if (!watching) return;
  for (const name of ["getSessionFile", "getSessionDir"] as const) {
    wrap(session.sessionManager, name, (proceed) => ((askedForFile ||= calledByPackage()), proceed()));
  }
  wrap(session, "setActiveToolsByName", (proceed) => {
    proceed();
    reportState();
  });
  if (!hookable) return;
  session.subscribe((event) => hookable?.includes(event.type) || tellEvent(event.type, event));
  const bus = session.resourceLoader.eventBus;
  if (!bus || !firstSight(bus)) return;
  wrap(bus, "emit", (proceed, _bus, channel, data) => {
    tellEvent(channel, data);
    return proceed();
  });
}

/** Pi takes a hook on these for an answer, or for an offer to do the work. */
const unhookable = ["project_trust", "cache_warming_decision", "mcp_servers_change"];

export function hookEvents(pi: ExtensionAPI): void {
  for (const type of hookable ?? []) {
    if (!unhookable.includes(type)) pi.on(type, (event) => tellEvent(type, event));
  }
}

/** Some events repeat the whole conversation, so a field that is larger than this is left out. */
const maxField = 8 << 10;

function tellEvent(type: string, data: unknown): void {
  const isRecord = typeof data === "object" && data !== null && !Array.isArray(data);
  const small = isRecord ? Object.fromEntries(Object.entries(data).filter(([, value]: [string, unknown]) => serialize({ value }).length <= maxField)) : data;
  emit("event", { key: type, data: small });
}
