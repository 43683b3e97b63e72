// Asks V8 which of the package's functions and blocks have run.

import type { Profiler, Session } from "node:inspector";
import { sep } from "node:path";
import { fileURLToPath } from "node:url";
import { describe } from "./cause.ts";
import { ask, emit, handlers } from "./channel.ts";
import { type Position, refused, type Script, scriptOf } from "./scripts.ts";
import { real } from "./state.ts";

/** Starts to measure the package's files, or tells piverify why it cannot. */
export async function measureCoverage(): Promise<void> {
  const root = await ask<string>("package");
  if (!root) return;
  let session: Session;
  try {
    if (process.versions.bun) throw new Error("Bun has no V8");
    session = new (await import("node:inspector")).Session();
    session.connect();
    post(session, "Profiler.enable");
    // With no counts, V8 tells of a function's call only once.
    post(session, "Profiler.startPreciseCoverage", { callCount: false, detailed: true });
  } catch (error) {
    emit("coverage", { unavailable: describe(error).message });
    return;
  }
  const report = (): void => {
    const { result } = post(session, "Profiler.takePreciseCoverage") as Profiler.TakePreciseCoverageReturnType;
    emit("coverage", { files: [...result.flatMap((script) => describeScript(script, root)), ...[...refused].map((path) => ({ path, unplaced: true }))] });
  };
  handlers.coverage = report;
  process.on("exit", report);
  // The package's own exit listeners are to run first.
  process.on("newListener", (event, listener) => {
    if (event === "exit" && listener !== report) queueMicrotask(() => process.off("exit", report).on("exit", report));
  });
}

/** A session in the same thread answers at once, so this works while the process exits. */
function post(session: Session, method: string, params: object = {}): unknown {
  let answer: { error: Error | null; result?: object } | undefined;
  session.post(method, params, (error, result) => (answer = { error, result }));
  if (answer?.error) throw answer.error;
  return answer?.result;
}

/** By V8's id. Only the first report on a script gives its length, by which it is found. */
const scripts = new Map<string, Script | undefined>();

/** The accounts of functions that piverify has had. */
const told = new Set<string>();

function describeScript({ scriptId, url, functions }: Profiler.ScriptCoverage, root: string): object[] {
  if (!url.startsWith("file:")) return [];
  let path = "";
  try {
    path = real(fileURLToPath(url));
    if (!path.startsWith(root + sep) || path.includes(`${sep}node_modules${sep}`, root.length)) return [];
    if (!scripts.has(scriptId)) scripts.set(scriptId, scriptOf(path, functions[0]?.ranges[0]?.endOffset ?? 0));
    const script = scripts.get(scriptId);
    const ranges = functions.map((f) => f.ranges.map(({ startOffset, endOffset, count }) => [startOffset, endOffset, count]));
    const untold = ranges.filter((account) => !told.has(path + String(account)) && told.add(path + String(account)));
    const called = script && functions.map((f) => positionIfCalled(script, f)).filter(Boolean);
    const placed = script && wantsPlaces ? untold.map((account) => place(script, account)).filter((account) => account.length > 0) : undefined;
    return [{ path, unplaced: !script, called, ranges: untold, placed }];
  } catch {
    // The package has deleted the file, or made up the address.
    return [{ path, unplaced: true }];
  }
}

/** Placing each block takes every file's source map, so it is done only for a page that shows the source. */
const wantsPlaces = process.env.PIVERIFY_PLACE_BLOCKS === "1";

/** Returns a function's ranges at the author's lines, or none if the compiler has added the function. */
function place(script: Script, account: number[][]): object[] {
  const ranges = account.map(([from = 0, to = 0, count = 0]) => ({ ...script.stretch(from, to), ran: count > 0 }));
  return ranges[0]?.start ? ranges.filter(({ start }) => start) : [];
}

const arrowStart = /^(?:async\b\s*)?(?:\(|[^\s(=]+\s*=>)/;

/** An arrow function is known by its start and any other by its closing brace, since compilers map those exactly. */
function positionIfCalled(script: Script, { functionName, ranges: [range] }: Profiler.FunctionCoverage): Position | undefined {
  // V8 also lists the script itself, and the initializers of a class's fields.
  if (!range?.count || functionName.startsWith("<") || (range.startOffset === 0 && !functionName)) return undefined;
  const isArrow = functionName !== "async" && arrowStart.test(script.code.slice(range.startOffset, range.endOffset));
  return script.position(isArrow ? range.startOffset : range.endOffset - 1);
}
