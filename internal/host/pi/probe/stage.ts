// What a scenario arranges in each main session, before the package sees it.

import { emit } from "./channel.ts";
import type { Json, Session } from "./types.ts";
import { wrap } from "./wrap.ts";

export interface Stage {
  entries?: { type?: string; data?: unknown; role?: string; text?: string }[];
  reseed?: boolean;
  tools?: string[];
  baseUrl?: string;
  script?: string;
  requests?: number;
}

type Stream = (model: Json, ...rest: unknown[]) => unknown;

interface StagedSession {
  agent: { state: { messages: unknown[]; model?: Json }; streamFn: Stream; streamFunction?: Stream };
  sessionManager: Session["sessionManager"] & { getSessionFile(): string | undefined; buildSessionContext(): { messages: unknown[] } };
  refreshContext?(): void;
  getActiveToolNames(): string[];
  setActiveToolsByName(names: string[]): void;
}

/** Must run before the package loads, since it may read the process's arguments at once. */
export function stageProcess(stage: Stage | null): void {
  // Users' Pi has no such flag, and a Worker that is given it does not start.
  process.execArgv = process.execArgv.filter((flag) => !flag.startsWith("--snapshot-blob="));
  if (stage?.script) process.argv[1] = stage.script;
}

export function stageSession(main: Session, stage: Stage | null): void {
  if (!stage) return;
  const session = main as unknown as StagedSession;
  emit("session", { key: session.sessionManager.getSessionFile() });
  if (stage.entries) seed(session, stage.entries);
  if (!stage.reseed) delete stage.entries;
  if (stage.tools) session.setActiveToolsByName([...new Set([...session.getActiveToolNames(), ...stage.tools])]);
  if (stage.baseUrl !== undefined || stage.requests !== undefined) watchStream(session.agent, stage);
}

function seed(session: StagedSession, entries: NonNullable<Stage["entries"]>): void {
  const { sessionManager: manager, agent } = session;
  const nothing = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  const usage = { ...nothing, totalTokens: 0, cost: { ...nothing, total: 0 } };
  const { api, provider, id: model } = agent.state.model ?? {};
  for (const { type, data, role, text } of entries) {
    const message = { role, content: [{ type: "text", text }], timestamp: Date.now() };
    if (type) manager.appendCustomEntry(type, data);
    else manager.appendMessage(role === "user" ? message : { ...message, api, provider, model, usage, stopReason: "stop" });
  }
  if (session.refreshContext) session.refreshContext();
  else agent.state.messages = manager.buildSessionContext().messages;
}

function watchStream(agent: StagedSession["agent"], stage: Stage): void {
  const name = agent.streamFunction ? "streamFunction" : "streamFn";
  const stream = agent[name] as Stream;
  wrap(agent, name, (_proceed, _agent, model, ...rest) => {
    if (stage.requests !== undefined && stage.requests-- <= 0) {
      emit("limit");
      throw new Error("piverify's limit on turns was reached");
    }
    return stream(stage.baseUrl ? { ...model, baseUrl: stage.baseUrl } : model, ...rest);
  });
}
