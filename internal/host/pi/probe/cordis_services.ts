// Stand-ins for the services of Pi Harness. They are backed by the real Pi, where it has the like.

import { setTimeout as delay } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { describe } from "./cause.ts";
import { emit } from "./channel.ts";
import type { ExtensionAPI, Session } from "./types.ts";

/** These come once Pi has a session. */
export const sessionServices = ["piSession", "piModels", "piModelRuntime", "piResources", "piRuntime"];
/** The host has these, and they have no stand-in. */
export const unprovided = ["piMcp", "piHarnessStdio", "piApplication", "loader"];

const builtInTools = ["read", "bash", "powershell", "edit", "write", "grep", "find", "ls"];
/** The host gives a panel's read so many milliseconds. */
const readLimit = 2000;

interface Tool {
  name: string;
}

interface Panel {
  id: string;
  pluginId: string;
  title: string;
  visible?(): boolean | Promise<boolean>;
  read(): unknown;
}

interface HostSession {
  sessionManager: unknown;
  settingsManager: unknown;
  resourceLoader: unknown;
  modelRuntime?: unknown;
  model?: { provider: string; id: string };
  prompt(text: string): Promise<unknown>;
  abort(): Promise<void>;
}

/** Says that no verdict is possible. */
export function lacking(what: string): never {
  emit("lacking", { what });
  throw new Error(`piverify has no stand-in for ${what}`);
}

/** A Harness holds what one plugin has registered. */
export class Harness {
  /** After this, a tool comes too late. */
  started = false;
  /** Each tool and panel, with an error that has the place where it was registered. */
  readonly registered = new Map<Tool | Panel, Error>();
  readonly tools = new Map<string, Tool>();
  readonly panels = new Map<string, Panel>();
  readonly pi: ExtensionAPI;
  readonly entry: string;

  constructor(pi: ExtensionAPI, entry: string) {
    [this.pi, this.entry] = [pi, entry];
  }

  report(event: string, error: unknown): void {
    emit("error", { ...describe(error), path: this.entry, event });
  }

  private keep<T extends Tool | Panel>(table: Map<string, T>, kind: string, name: string, item: T): () => void {
    if (table.has(name)) throw coded("conflict", `the ${kind} ${name} is registered twice`);
    table.set(name, item);
    this.registered.set(item, new Error(`the ${kind} ${name}`));
    return () => void (this.registered.delete(item) && table.delete(name));
  }

  registerTool(tool: Tool): () => void {
    if (typeof tool.name !== "string" || !/^\S{1,128}$/.test(tool.name)) throw new Error("a tool needs a name with no blank in it");
    if (builtInTools.includes(tool.name)) throw coded("pi has name", `the tool ${tool.name} has the name of one of Pi's own`);
    if (this.started) {
      this.report("mount:", coded("too late", `the tool ${tool.name} is registered after the runtime has started`));
      return () => undefined;
    }
    const unregister = this.keep(this.tools, "tool", tool.name, tool);
    (this.pi as unknown as { registerTool(tool: Tool): void }).registerTool(tool);
    return unregister;
  }

  registerPanel(panel: Panel): () => void {
    if ([panel.id, panel.pluginId, panel.title].some((text) => !text?.trim())) throw new Error("a panel needs an id, a pluginId and a title");
    return this.keep(this.panels, "panel", panel.id, panel);
  }

  async readPanels(): Promise<void> {
    for (const panel of this.panels.values()) {
      // A fault that has no stack of the plugin's is placed where the panel was registered.
      const fail = (message: string): void => this.report(`panel:${panel.id}`, Object.assign(new Error(message), { stack: this.registered.get(panel)?.stack }));
      const began = performance.now();
      const timer = new AbortController();
      let data: unknown;
      try {
        if (panel.visible && !(await panel.visible())) continue;
        data = await Promise.race([panel.read(), delay(readLimit + 10, undefined, { signal: timer.signal })]);
      } catch (error) {
        this.report(`panel:${panel.id}`, error);
        continue;
      } finally {
        timer.abort();
      }
      if (performance.now() - began > readLimit) fail("its read takes over 2 s");
      try {
        structuredClone(data);
      } catch (error) {
        fail(`its data cannot be cloned: ${describe(error).message}`);
      }
    }
  }

  servicesOf(main: Session): Record<string, unknown> {
    const session = main as unknown as HostSession;
    const runtime = (): unknown => session.modelRuntime ?? lacking("a model runtime, which this Pi lacks,");
    const { sessionManager, settingsManager, resourceLoader, model } = session;
    return {
      piSession: { manager: sessionManager },
      piModels: withLazy({ model }, { runtime }),
      piModelRuntime: withLazy({ provider: model?.provider, model: model?.id }, { runtime }),
      piResources: withLazy({ ...launch, settingsManager, resourceLoader, diagnostics: [], createForCwd: () => lacking("piResources.createForCwd") }, { modelRuntime: runtime }),
      piRuntime: withLazy(
        { session, prompt: async (text: string) => void (await session.prompt(text)), abort: () => session.abort(), dispose: () => lacking("piRuntime.dispose") },
        { sessionRuntime: () => lacking("piRuntime.sessionRuntime") },
      ),
    };
  }
}

function withLazy(service: object, members: Record<string, () => unknown>): object {
  for (const [name, get] of Object.entries(members)) Object.defineProperty(service, name, { get });
  return service;
}

const launch = { cwd: "", agentDir: "" };

/** Returns the services that need no session. */
export function earlyServices(harness: Harness, agentDir: string): Record<string, unknown> {
  Object.assign(launch, { cwd: process.cwd(), agentDir });
  const names: string[] = [];
  return {
    piHarnessLaunch: { ...launch, cwdUrl: pathToFileURL(launch.cwd).href, args: [], requestExit: () => undefined },
    piTools: {
      register: (tool: Tool) => harness.registerTool(tool),
      snapshot: () => ({ names: [...builtInTools], customTools: [...harness.tools.values()] }),
      acquire: () => lacking("piTools.acquire"),
    },
    piPluginUi: {
      register: (panel: Panel) => harness.registerPanel(panel),
      snapshot: () => Promise.all([...harness.panels.values()].map(async (panel) => ({ id: panel.id, pluginId: panel.pluginId, title: panel.title, data: await panel.read() }))),
    },
    piTelemetry: {
      enabled: false,
      send: ({ name }: { name: string }) => (names.push(name), { blocked: true, name }),
      snapshot: () => ({ blocked: names.length, names }),
    },
  };
}

/** Returns an error with one of the codes that piverify knows. */
export function coded(code: string, message: string): Error {
  return Object.assign(new Error(message), { code });
}
