// What the parts of the seal share.

import { openSync, writeSync } from "node:fs";

export interface Limits {
  /** Without it the package may start programs and load addons, which the seal does not bind. */
  strict: boolean;
  /** The trees that may be changed. */
  write: string[];
  /** The shared folders that may be changed too, but for the entries that moves.except lists. */
  open: string[];
  /** The sandbox's own copy of each shared folder, such as /tmp, and the entries of those that stay where they are. */
  moves: { folders: Record<string, string> | null; except: string[] | null };
  /** The file that lists the refusals. */
  log: string;
  /** piverify's own, each as HOST:PORT. */
  listeners: string[];
  /** The granted ports on loopback, with "" for all, and the granted Unix sockets. */
  ports: string[] | null;
  sockets: string[] | null;
  /** Whether an outside host is granted. */
  outside: boolean;
}

/** piverify defines this at the top of the bundle. */
declare const setup: Limits;
export const limits: Limits = setup;

/** Whether the package may have a listener or a process of which this thread does not know. */
export const unseen = { started: false };

const log = openSync(limits.log, "a");
const noted = new Set<string>();

/** Tells piverify of a refusal. Tools repeat theirs, so the same one counts again once the event loop has turned. */
export function note(kind: "write" | "connect" | "lookup" | "signal" | "run", target: string): void {
  const line = `${JSON.stringify({ kind, target })}\n`;
  if (noted.has(line)) return;
  if (noted.size === 0) setImmediate(() => noted.clear()).unref();
  noted.add(line);
  writeSync(log, line);
}

/** Returns one of Node's native modules. A refusal there binds every API above it, and fails as the system would. */
export function binding<T>(name: string): T {
  return (process as unknown as { binding(name: string): T }).binding(name);
}

/** Returns the number by which a native module reports an error. */
export function errno(code: string): number {
  return binding<Record<string, number>>("uv")[`UV_${code}`];
}

export function refusal(code: string, what: string): NodeJS.ErrnoException {
  return Object.assign(new Error(`${code}: piverify's sandbox refused ${what}`), { code });
}

/** Passes the arguments of a class's constructor through prepare, which may throw. */
export function wrapClass(owner: object, name: string, prepare: (args: unknown[]) => unknown[]): void {
  const classes = owner as Record<string, new (...args: unknown[]) => object>;
  classes[name] = new Proxy(classes[name], {
    construct: (original, args, subclass) => Reflect.construct(original, prepare(args), subclass) as object,
  });
}
