// The seal inside Pi's process, for systems whose kernel has none. Node loads it before Pi, and before each worker.
//
// Node's permission model does not serve. It lets through signals, SQLite, writes through a link and, before
// Node 25, connections. It also refuses fsync and symlinks everywhere and, in Node 20 and 22, the measuring of coverage.

import { createRequire, syncBuiltinESMExports } from "node:module";
import { join, sep } from "node:path";
import threads, { type WorkerOptions } from "node:worker_threads";
import { binding, errno, limits, note, refusal, unseen, wrapClass } from "./seal_base.ts";
import { checkWrite, sealFiles } from "./seal_files.ts";
import { moved, moveFiles } from "./seal_moves.ts";
import { sealNetwork } from "./seal_network.ts";
import { wrap } from "./wrap.ts";

interface ChildHandle {
  spawn: (first: unknown, ...rest: unknown[]) => number;
}

const child = binding<{ Process: { prototype: ChildHandle } }>("process_wrap").Process.prototype;
const syncChild = binding<{ spawn(options: { file: string }): object }>("spawn_sync");

sealFiles();
moveFiles();
sealNetwork();
sealSignals();
sealOtherFiles();
if (limits.strict) {
  forbidPrograms();
  forbidNativeCode();
} else {
  watchPrograms();
}
// A package that passes these on to a child must find them as its users have them.
process.execArgv = process.execArgv.filter((arg, n, all) => arg !== __filename && all[n + 1] !== __filename);
wrapClass(threads, "Worker", ([script, options]) => {
  unseen.started ||= !limits.strict;
  const { execArgv = process.execArgv } = (options ?? {}) as WorkerOptions;
  return [script, { ...(options as WorkerOptions), execArgv: ["--require", __filename, ...execArgv] }];
});
syncBuiltinESMExports();

function sealSignals(): void {
  wrap(process as unknown as { _kill(pid: number, signal: number): number }, "_kill", (proceed, _process, pid, signal) => {
    // Pi leads a process group. Signal 0 only asks whether a process exists.
    const isOwn = [process.pid, -process.pid, 0].includes(Number(pid)) || (unseen.started && Number(pid) !== -1);
    if (isOwn || signal === 0) return proceed();
    note("signal", String(pid));
    return errno("EPERM");
  });
}

/** A program may start others and listen on any port, and so may the thread that started a worker. */
function watchPrograms(): void {
  unseen.started = !threads.isMainThread;
  wrap(child, "spawn", (proceed) => ((unseen.started = true), proceed()));
  wrap(syncChild, "spawn", (proceed) => {
    // Pi itself runs a few programs this way as it starts. The package's code lies in the trees that it may change.
    unseen.started ||= limits.write.some((tree) => new Error().stack?.includes(tree + sep));
    return proceed();
  });
}

function forbidPrograms(): void {
  const { spawn } = child;
  child.spawn = function (first, ...rest) {
    const program = typeof first === "string" ? first : (first as { file?: string }).file;
    note("run", program ?? "");
    // Only a real attempt sets up the child's streams, so it is made on a path that cannot exist.
    const file = join(__filename, "none");
    if (program) spawn.call(this, typeof first === "string" ? file : { ...(first as object), file }, ...rest);
    return errno("EACCES");
  };
  wrap(syncChild, "spawn", (_proceed, _binding, { file }) => {
    note("run", file);
    return { error: errno("EACCES"), status: null, signal: null, output: null, pid: 0 };
  });
  forbid(process, "execve", "a program");
}

function forbidNativeCode(): void {
  // Pi does without its own addons, one of which can write to the user's clipboard.
  forbid(process, "dlopen", "a native addon");
  const ffi = builtin("node:ffi");
  for (const name of ["dlopen", "DynamicLibrary"]) if (ffi) forbid(ffi, name, "a native library");
}

/** Closes the ways to files that do not lead through node:fs. */
function sealOtherFiles(): void {
  const sqlite = builtin("node:sqlite") as { DatabaseSync: { prototype: object }; backup?(from: unknown, to: unknown): unknown } | undefined;
  if (sqlite) {
    if (limits.strict) forbid(sqlite.DatabaseSync.prototype, "loadExtension", "a native library");
    wrapClass(sqlite, "DatabaseSync", ([file, ...rest]) => {
      if (!(rest[0] as { readOnly?: boolean } | undefined)?.readOnly) checkDatabase(moved(file));
      return [moved(file), ...rest];
    });
    if (sqlite.backup) wrap(sqlite, "backup", (proceed, _sqlite, _from, to) => (checkDatabase(to), proceed()));
  }

  const wasi = builtin("node:wasi");
  if (wasi) {
    wrapClass(wasi, "WASI", (args) => {
      for (const dir of Object.values((args[0] as { preopens?: object } | undefined)?.preopens ?? {})) checkWrite("open", dir);
      return args;
    });
  }
}

function checkDatabase(file: unknown): void {
  if (file !== ":memory:") checkWrite("open", typeof file === "string" ? file.replace(/^file:/, "") : file);
}

/** Makes a function or class throw, if this Node has it. */
function forbid(owner: object, name: string, what: string): void {
  if (!(name in owner)) return;
  (owner as Record<string, unknown>)[name] = function () {
    throw refusal("ERR_ACCESS_DENIED", what);
  };
}

/** Loads a module that only some Nodes have, without the warning that it is experimental. */
function builtin(name: string): object | undefined {
  const emitWarning: unknown = Reflect.get(process, "emitWarning");
  process.emitWarning = () => undefined;
  try {
    return createRequire(__filename)(name) as object;
  } catch {
    return undefined;
  } finally {
    Reflect.set(process, "emitWarning", emitWarning);
  }
}
