// What a scenario arranges in each main session, before the package sees it.

import { dirname } from "node:path";
import { emit } from "./channel.ts";
import type { Json, Session } from "./types.ts";
import { wrap } from "./wrap.ts";

export interface Scenario {
  entries?: { type?: string; data?: unknown; role?: string; text?: string }[];
  reseed?: boolean;
  tools?: string[];
  baseUrl?: string;
  script?: string;
  executable?: string;
  /** The file of the session before the one that this process continues. */
  earlier?: string;
  requests?: number;
  /** Some reply or file of its world is the JSON that takes any shape. */
  anyJSON?: boolean;
}

type Stream = (model: Json, ...rest: unknown[]) => unknown;

interface ScenarioSession {
  agent: { state: { messages: unknown[]; model?: Json }; streamFn: Stream; streamFunction?: Stream };
  sessionManager: Session["sessionManager"] & { buildSessionContext(): { messages: unknown[] } };
  refreshContext?(): void;
}

/** Must run before the package loads, since it may read the process's arguments at once. */
export function setUpProcess(scenario: Scenario | null): void {
  if (scenario?.script) process.argv[1] = scenario.script;
  if (!scenario?.executable) return;
  process.env.PI_PACKAGE_DIR ??= dirname(process.execPath); // A compiled Pi finds its themes beside itself.
  process.execPath = scenario.executable;
}

export function setUpSession(main: Session, scenario: Scenario | null): void {
  if (!scenario) return;
  const session = main as unknown as ScenarioSession;
  emit("session", { key: session.sessionManager.getSessionFile() });
  if (scenario.entries) seed(session, scenario.entries);
  if (!scenario.reseed) delete scenario.entries;
  if (scenario.tools) main.setActiveToolsByName([...new Set([...main.getActiveToolNames(), ...scenario.tools])]);
  if (scenario.requests !== undefined) limitRequests(session.agent, scenario);
}

function seed(session: ScenarioSession, entries: NonNullable<Scenario["entries"]>): void {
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

function limitRequests(agent: ScenarioSession["agent"], scenario: Scenario): void {
  const name = agent.streamFunction ? "streamFunction" : "streamFn";
  wrap(agent, name, (proceed) => {
    if (scenario.requests !== undefined && scenario.requests-- <= 0) {
      emit("limit");
      throw new Error("piverify's limit on turns was reached");
    }
    return proceed();
  });
}
