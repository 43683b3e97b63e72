// Describes an error by what can be known of its cause, so that nobody has to read its message.

import { usesMemberNeverThere } from "./certain.ts";
import type { Json } from "./types.ts";

/** What of the package's an error came from. */
export interface Source {
  /** A kind and a name, such as "tool:greet". */
  event?: string;
  /** The real path of the extension. */
  path?: string;
  /** The stack at which the package began the work, for an error whose own stack has none of its frames. */
  site?: string;
}

export interface Description extends Source {
  name: string;
  message: string;
  stack: string;
  code?: string;
  /** The engine raised it: it is of one of the engine's classes, and no code constructed it. */
  engine?: boolean;
  /** The engine raised it where it would for any input. */
  certain?: boolean;
  /** It tells of a refusal by the system, the network or a program. */
  world?: boolean;
  /** The system call that failed, and its path or address. */
  syscall?: string;
  target?: string;
}

const engineClasses = ["TypeError", "RangeError", "ReferenceError", "SyntaxError", "URIError"] as const;
const constructed = new WeakSet<object>();
const sources = new WeakMap<object, Source>();

/** An error that code constructs goes through the global constructor, and one that the engine raises does not. */
export function watchConstructors(): void {
  for (const name of engineClasses) {
    const original = globalThis[name];
    // A stack begins below the function that `new` named, so a plain function adds no frame where a proxy would.
    const watcher = function (...args: unknown[]): object {
      const error = Reflect.construct(original, args, (new.target as typeof watcher | undefined) ?? watcher) as object;
      constructed.add(error);
      return error;
    };
    Object.setPrototypeOf(watcher, Error);
    Object.defineProperties(watcher, { name: { value: name }, length: { value: 1 }, prototype: { value: original.prototype } });
    Object.defineProperty(original.prototype, "constructor", { value: watcher });
    Object.defineProperty(globalThis, name, { value: watcher });
  }
}

/** Notes where an error came from. The first note counts, since it is the innermost. */
export function attribute(error: unknown, source: Source & { code?: string }): void {
  if (typeof error === "object" && error !== null && !sources.has(error)) sources.set(error, source);
}

export function describe(error: unknown): Description {
  const own = Object(error) as Json;
  const chain = causes(own);
  const failed = chain.find(({ syscall }) => typeof syscall === "string");
  const name = text(own.name) ?? "";
  const engine = engineClasses.some((known) => known === name) && !constructed.has(own);
  return {
    name,
    message: text(own.message) ?? String(error),
    stack: text(own.stack) ?? "",
    code: chain.map(({ code }) => text(code)).find(Boolean),
    engine: engine || undefined,
    certain: (engine && (name === "ReferenceError" || (name === "TypeError" && usesMemberNeverThere(text(own.stack) ?? "")))) || undefined,
    world: chain.some(tellsOfWorld) || undefined,
    syscall: text(failed?.syscall),
    target: typeof failed?.port === "number" ? `${String(failed.address)}:${failed.port}` : text(failed?.path),
    ...sources.get(own),
  };
}

function text(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}

/** Returns an error and the first few of those behind it. */
function causes(error: Json): Json[] {
  const chain = [error];
  for (const { cause, errors } of chain) {
    const next: unknown = cause ?? (Array.isArray(errors) ? errors[0] : undefined);
    if (typeof next === "object" && next !== null && chain.length < 5) chain.push(next as Json);
  }
  return chain;
}

function tellsOfWorld(error: Json): boolean {
  const programFailed = "cmd" in error || ("status" in error && "pid" in error);
  const timedOut = error.name === "AbortError" || error.name === "TimeoutError";
  // Node's own codes begin with ERR_, and the others are the system's or those of an HTTP client.
  const hasSystemCode = /^(E(?!RR_)[A-Z_]+$|UND_ERR_(?!INVALID)|Connection|FailedToOpen)/.test(text(error.code) ?? "");
  return "syscall" in error || programFailed || timedOut || hasSystemCode;
}

const remembered = new Map<string, Description>();
const maxRemembered = 1000;

/** Remembers an error, to be found again by the message that Pi reports. */
export function remember(error: unknown): void {
  const description = describe(error);
  if (remembered.size >= maxRemembered) remembered.clear();
  if (description.message && description.stack) remembered.set(description.message, description);
}

/** Returns the error whose message ends a report of Pi's, which has lost all else. */
export function recall(report: string, stack = ""): Description {
  const known = [...remembered.keys()].filter((message) => report.endsWith(message));
  const found = remembered.get(known.sort((a, b) => b.length - a.length)[0] ?? "");
  return { name: "", stack, ...found, message: report };
}
