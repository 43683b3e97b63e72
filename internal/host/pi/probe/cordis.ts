// Mounts a plugin of Pi Harness in the real Cordis, for as long as a session of Pi's lasts.

import { readFileSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { extname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe } from "./cause.ts";
import { coded, earlyServices, Harness, lacking, sessionServices, unprovided } from "./cordis_services.ts";
import { holdsProcess, made, watchHandles } from "./errors.ts";
import { current, standFor } from "./state.ts";
import type { ExtensionAPI } from "./types.ts";

interface Fiber {
  inject: Record<string, unknown>;
  await(): Promise<unknown>;
  dispose(): Promise<void>;
}

interface Context {
  plugin(plugin: unknown, config?: unknown): Fiber;
  provide(name: string, value: unknown): void;
  get(name: string): unknown;
  emit(event: string, data: unknown): void;
  registry: { values(): Iterable<{ fibers: Iterable<Fiber> }> };
  logger: { exporter(exporter: { export(message: { type: string; args: unknown[] }): void }): void };
}

interface Mounted {
  dir: string;
  context: Context;
  fiber: Fiber;
  harness: Harness;
  stop?: () => void;
}

const mounted: Mounted[] = [];

/** The extension that piverify writes for a plugin calls this. */
export function offerMounting(): void {
  Reflect.set(globalThis, Symbol.for("piverify.cordis"), mount);
}

/** Returns the file that Node takes for an import of the package. */
function entryOf(dir: string): string {
  const { exports, main = "index.js" } = JSON.parse(readFileSync(join(dir, "package.json"), "utf8")) as { exports?: unknown; main?: string };
  const target = (value: unknown): string | undefined => {
    if (typeof value !== "object" || value === null) return typeof value === "string" ? value : undefined;
    const met = Object.entries(value).filter(([key]) => Array.isArray(value) || [".", "node", "import", "default"].includes(key));
    return met.map(([, inner]) => target(inner)).find(Boolean);
  };
  return join(dir, exports === undefined ? (extname(main) ? main : `${main}.js`) : (target(exports) ?? "package.json"));
}

async function mount(pi: ExtensionAPI, extension: string, { name, config }: { name: string; config: unknown }): Promise<void> {
  const agentDir = process.env.PI_CODING_AGENT_DIR ?? join(homedir(), ".pi", "agent");
  const dir = realpathSync(join(agentDir, "npm", "node_modules", name));
  const entry = entryOf(dir);
  standFor(extension, entry);
  if (entry.endsWith("package.json")) throw new Error('"exports" has no entry for an import of the package');
  watchHandles();
  const module = (await import(pathToFileURL(entry).href)) as { default?: unknown };
  const cordis = (await import(pathToFileURL(createRequire(entry).resolve("@deepseek-ai/cordis")).href)) as { Context: new () => Context };
  const [context, harness] = [new cordis.Context(), new Harness(pi, entry)];
  await provide(context, earlyServices(harness, agentDir));
  const fiber = context.plugin(module.default ?? module, config ?? {});
  const awaited = Object.keys(fiber.inject).filter((service) => !context.get(service) && !sessionServices.includes(service));
  const unknown = awaited.find((service) => !unprovided.includes(service));
  if (unknown) throw coded("no service", `it injects "${unknown}", which is no service of Pi Harness, and so stays pending`);
  if (awaited[0]) lacking(`the service ${awaited[0]}`);
  await activation(context);
  mounted.push({ dir, context, fiber, harness });
}

/** Services come from a sibling plugin, since on the root context Cordis would not miss an inject. */
async function provide(context: Context, services: Record<string, unknown>): Promise<void> {
  await context.plugin((own: Context) => Object.entries(services).forEach(([name, service]) => own.provide(name, service))).await();
}

/** Waits for the plugin and those that it has mounted itself, and throws what any of them threw. */
async function activation(context: Context): Promise<void> {
  const seen = new Set<Fiber>();
  for (let size = -1; size !== seen.size; ) {
    size = seen.size;
    for (const fiber of [...context.registry.values()].flatMap(({ fibers }) => [...fibers])) {
      seen.add(fiber);
      await fiber.await();
    }
  }
}

/** Provides what needs Pi's session. As in the host, the tools are taken before the runtime is there. */
export async function startPlugins(): Promise<void> {
  const session = current.session;
  for (const plugin of mounted) {
    const { context, harness } = plugin;
    if (plugin.stop || !session) continue;
    plugin.stop = session.subscribe((event) => {
      try {
        context.emit("pi/session-event", event);
      } catch (error) {
        harness.report("pi/session-event", error);
      }
    });
    try {
      const { piRuntime, ...others } = harness.servicesOf(session);
      await provide(context, others);
      await activation(context);
      harness.started = true;
      await provide(context, { piRuntime });
      await activation(context);
    } catch (error) {
      harness.report("mount:", error);
    }
    await harness.readPanels();
  }
}

/** Reports what each plugin leaves behind, and then lets that hold up Pi no longer. */
export async function disposePlugins(): Promise<void> {
  for (const { dir, context, fiber, harness, stop } of mounted.splice(0)) {
    stop?.();
    await harness.readPanels();
    // Cordis only logs what a disposer throws.
    context.logger.exporter({ export: ({ type, args: [error] }) => type === "error" && error instanceof Error && harness.report("dispose", error) });
    await fiber.dispose();
    for (const origin of harness.registered.values()) harness.report("leak:", origin);
    for (const [handle, origin] of made) {
      const repeats = origin.message === "an interval" && !handle._destroyed;
      if (origin.message === "a connection" || !(repeats || holdsProcess(handle)) || !describe(origin).stack?.includes(dir)) continue;
      harness.report("leak:", origin);
      made.delete(handle);
      if (repeats) clearInterval(handle as NodeJS.Timeout);
      else handle.unref?.();
    }
  }
}
