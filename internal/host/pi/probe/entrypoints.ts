// Reports each entry point that an extension registers, and the first time that Pi calls it.

import { watchRenderer } from "./drawing.ts";
import { watchLaterFlags } from "./flags.ts";
import { hookCheck } from "./hooks.ts";
import { serverOf } from "./mcp.ts";
import { checkResult } from "./results.ts";
import { runEntryPoint, tellEntryPoint } from "./running.ts";
import { inPackage, real } from "./state.ts";
import type { Extension, Importer, Json, Setup, ToolDefinition, ToolRenderers } from "./types.ts";

type Callback = (...args: unknown[]) => unknown;

const originals = new WeakMap<object, unknown>();
const watched = new WeakSet<Extension>();

export function watchEntryPoints(extension: Extension, setup: Setup, load: Importer): void {
  if (watched.has(extension)) return;
  watched.add(extension);
  const path = real(extension.resolvedPath ?? extension.path);
  const checkOf = (kind: string, name: string, [event]: unknown[]): ((result: unknown) => unknown) | undefined => {
    const [source, tool] = [{ event: `${kind}:${name}`, path }, extension.tools.get(name)?.definition];
    if (!setup.scenario || !inPackage(path)) return undefined;
    if (kind === "hooks") return hookCheck(name, Object(event) as Json, source, setup.results);
    return kind === "tools" && tool ? (result) => checkResult(result, tool, source, load) : undefined;
  };
  watchLaterFlags(extension);
  const watching = <T>(kind: string, name: string, callback: T, owner = path): T => {
    if (typeof callback !== "function") return callback;
    tellEntryPoint(owner, kind, name, false);
    // A tool may be a copy of another, with that one's watched functions.
    const original = (originals.get(callback) ?? callback) as Callback;
    const watcher = new Proxy(original, {
      apply(target, self, args) {
        tellEntryPoint(owner, kind, name, true);
        const call = (): unknown => Reflect.apply<unknown, unknown[], unknown>(target, self, args);
        return kind !== "renderers" && inPackage(owner) ? runEntryPoint(owner, kind, name, call, checkOf(kind, name, args)) : call();
      },
    });
    originals.set(watcher, original);
    return watcher as T;
  };
  const drawing = <T>(name: string, event: string, render: T): T => watching("renderers", name, watchRenderer((originals.get(render as object) ?? render) as T, { event, path }));

  onEach(extension.handlers, (event, list) => {
    list.forEach((handler, i) => (list[i] = watching("hooks", event, handler)));
    // Pi unsubscribes a hook by looking for the function that it had put here.
    return Object.assign(list, { indexOf: (handler: unknown) => list.findIndex((item) => item === handler || originals.get(item as object) === handler) });
  });
  onEach(extension.commands, (name, command) => Object.assign(command, { source: String(command.handler), handler: watching("commands", name, command.handler) }));
  onEach(extension.shortcuts, (key, shortcut) => Object.assign(shortcut, { handler: watching("shortcuts", key, Reflect.get(shortcut, "handler")) }));
  onEach(extension.tools, (name, tool) => {
    if (Object.isFrozen(tool.definition)) tool.definition = { ...tool.definition };
    const definition = tool.definition as ToolDefinition & { execute?: unknown };
    Reflect.set(definition, "execute", watching("tools", name, definition.execute, real(serverOf(definition)?.extensionPath) || path));
    for (const role of ["renderCall", "renderResult"] as const) {
      if (definition[role]) Reflect.set(definition, role, drawing(`${name} ${role}`, `${role}:${name}`, definition[role]));
    }
    return tool;
  });
  onEach(extension.flags, (name, flag) => {
    const given = process.argv.some((argument) => argument.split("=", 1)[0] === `--${name}`);
    tellEntryPoint(path, "flags", name, given);
    return flag;
  });
  onEach(extension.messageRenderers, (type, render) => drawing(`${type} message`, `renderer:${type}`, render));
  onEach(extension.entryRenderers, (type, render) => drawing(`${type} entry`, `renderer:${type}`, render));
  const markdown = extension.markdownTransformer;
  if (markdown) markdown.transformer = drawing("markdown transformer", "renderer:Markdown", markdown.transformer);
  extension.toolRenderers?.forEach((resolve, i, resolvers) => {
    resolvers[i] = watching("renderers", "tool renderer", (tool: string, next: () => ToolRenderers | undefined) => {
      let others: ToolRenderers | undefined;
      const chosen = resolve(tool, () => (others = next()));
      if (!chosen || chosen === others) return chosen;
      const own = (role: keyof ToolRenderers): ToolRenderers["renderCall"] =>
        chosen[role] === others?.[role] ? chosen[role] : watchRenderer(chosen[role], { event: `${role}:${tool}`, path });
      return { ...chosen, renderCall: own("renderCall"), renderResult: own("renderResult") };
    });
  });
}

/** Passes each value of a map through change, now and whenever one is set. */
function onEach<V>(map: Map<string, V> | undefined, change: (name: string, value: V) => V): void {
  if (!map) return;
  const set = map.set.bind(map);
  map.set = (name, value) => set(name, change(String(name), value));
  for (const [name, value] of map) map.set(name, value);
}
