// Tells piverify at once what of the package's is running, so that it knows even if Pi never answers again.

import { remember, type Source } from "./cause.ts";
import { emit } from "./channel.ts";

const told = new Set<string>();

/** Tells of an entry point when it is registered, and when it first runs. The path is the extension's, where that is known. */
export function tellEntryPoint(path: string, kind: string, name: string, ran: boolean): void {
  const key = JSON.stringify([path, kind, name, ran]);
  if (!told.has(key) && told.add(key)) emit("entryPoint", { path, kind, name, ran });
}

const running = new Map<number, Source>();
let calls = 0;

/** Runs a hook, tool, command or shortcut. A promise that it returns rejects as before, so an unhandled rejection stays one. */
export function runEntryPoint(path: string, kind: string, name: string, call: () => unknown, check?: (result: unknown) => unknown): unknown {
  const id = ++calls;
  const succeed = (value: unknown): unknown => {
    leave();
    // A value that the check cannot read is left for Pi to meet.
    new Promise((resolve) => resolve(check?.(value))).catch(() => undefined);
    return value;
  };
  const leave = (): void => {
    running.delete(id);
    emit("leave", { id });
  };
  const fail = (error: unknown): never => {
    remember(error);
    leave();
    throw error;
  };
  running.set(id, { event: `${kind}:${name}`, path });
  emit("enter", { id, path, kind, name });
  let result: unknown;
  try {
    result = call();
  } catch (error) {
    fail(error);
  }
  return result instanceof Promise ? result.then(succeed, fail) : succeed(result);
}

/** Returns what is running and where, for an error that this work may give later. */
export function here(): Source {
  return { ...[...running.values()].at(-1), site: new Error().stack };
}
