// What goes wrong while the package draws, and Pi does not tell: a renderer that throws, and a line that is too wide.

import { attribute, describe, type Source } from "./cause.ts";
import { emit } from "./channel.ts";
import type { Importer, UI } from "./types.ts";
import { wrap } from "./wrap.ts";

interface Component {
  render(width: number): string[];
}

interface RenderContext {
  toolCallId?: string;
  expanded?: boolean;
  isError?: boolean;
  isStreaming?: boolean;
}

let visibleWidth: ((line: string) => number) | undefined;
let drew = false;

/** The component that Pi has just found to have no invalidate(). Most of Pi does without. */
let lacking: Source | undefined;
/** The renderers that threw the last time that they drew each thing. */
const failures = new Map<unknown, object>();

export async function watchDrawing(load: Importer): Promise<void> {
  ({ visibleWidth } = (await load("@mariozechner/pi-tui")) as { visibleWidth: typeof visibleWidth });
  process.prependListener("uncaughtExceptionMonitor", (error) => {
    const thrower = /^\s+at (.*)/m.exec(describe(error).stack)?.[1];
    if (lacking && thrower?.includes("invalidate")) attribute(error, { ...lacking, code: "no invalidate" });
  });
}

/** Reports whether the package has made a component since the last call. */
export function newDrawing(): boolean {
  const result = drew;
  drew = false;
  return result;
}

/** Pi first draws a call while its arguments are still arriving, so a failure counts only once a step is over. */
export function reportRendererFailures(): void {
  for (const failure of failures.values()) emit("error", failure);
  failures.clear();
}

const wrappers = new WeakSet<object>();

/** Returns a renderer that tells of its failures, where there is a terminal to draw in. */
export function watchRenderer<T>(renderer: T, source: Source): T {
  if (!visibleWidth || typeof renderer !== "function" || wrappers.has(renderer)) return renderer;
  const holder = { renderer: renderer as (...args: unknown[]) => unknown };
  wrap(holder, "renderer", (proceed, _self, ...args) => {
    const { toolCallId, expanded, isError, isStreaming } = (args.at(-1) ?? {}) as RenderContext;
    const key = toolCallId ? `${toolCallId} ${String(source.event)} ${String(expanded)}` : args[0];
    failures.delete(key);
    try {
      return watchComponent(proceed(), source);
    } catch (error) {
      // Which parts of a streamed text are drawn is chance.
      if (!isStreaming) failures.set(key, { ...describe(error), ...source, callFailed: Boolean(isError) });
      throw error;
    }
  });
  wrappers.add(holder.renderer);
  return holder.renderer as T;
}

/** Watches the components that the package hands to Pi, each placed at the line that hands it over. */
export function watchComponents(ui: UI): void {
  const methods = ui as unknown as Record<string, (...args: unknown[]) => unknown>;
  for (const method of ["custom", "setWidget", "setFooter", "setHeader", "setEditorComponent"]) {
    const original = methods[method];
    if (!visibleWidth || !original) continue;
    methods[method] = (...args) => {
      const source = { event: `component:${method}`, site: new Error().stack };
      // Pi cuts an overlay to its size.
      const isOverlay = method === "custom" && Boolean((args[1] as { overlay?: boolean } | undefined)?.overlay);
      const watch = (component: unknown): unknown => watchComponent(component, source, !isOverlay);
      const watchFactory = (factory: (...args: unknown[]) => unknown) => (...given: unknown[]) => {
        const made = factory(...given);
        return made instanceof Promise ? made.then(watch) : watch(made);
      };
      return original.apply(ui, args.map((arg) => (typeof arg === "function" ? watchFactory(arg as () => unknown) : arg)));
    };
  }
}

const components = new WeakSet<object>();

function watchComponent(made: unknown, source: Source, mustFit = true): unknown {
  const component = made as Component | undefined;
  if (typeof component?.render !== "function" || !Object.isExtensible(component) || components.has(component)) return made;
  components.add(component);
  drew = true;
  if (!("invalidate" in component)) {
    const set = (value: unknown): unknown => Object.defineProperty(component, "invalidate", { value, writable: true });
    Object.defineProperty(component, "invalidate", { configurable: true, get: () => void (lacking = source), set });
  }
  wrap(component, "render", (proceed) => {
    try {
      const lines = proceed();
      if (mustFit && Array.isArray(lines) && lines.some(isTooWide)) {
        mustFit = false;
        emit("error", { ...source, code: "wide line", message: "a line is wider than the screen" });
      }
      return lines;
    } catch (error) {
      attribute(error, source);
      throw error;
    }
  });
  return made;
}

function isTooWide(line: unknown): boolean {
  const isImage = (text: string): boolean => text.includes("\x1b_G") || text.includes("\x1b]1337;File=");
  return typeof line === "string" && !isImage(line) && (visibleWidth?.(line) ?? 0) > process.stdout.columns;
}
