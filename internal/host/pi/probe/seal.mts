// The seal inside Pi's process, for systems whose kernel has none. Node loads it before Pi, and before each worker.
//
// Node's permission model does not serve. It lets through signals, SQLite, writes through a link and, before
// Node 25, connections. It also refuses fsync and symlinks everywhere and, in Node 20 and 22, the measuring of coverage.

import { createRequire, syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import threads, { type WorkerOptions } from "node:worker_threads";
import { binding, errno, refusal, wrapClass } from "./seal_base.ts";
import { checkWrite, sealFiles } from "./seal_files.ts";
import { sealNetwork } from "./seal_network.ts";
import { wrap } from "./wrap.ts";

/** piverify defines this at the top of the bundle. */
declare const setup: { write: string[]; listeners: string[] };

sealFiles(setup.write);
sealNetwork(setup.listeners);
sealProcesses();
sealNativeCode();
wrapClass(threads, "Worker", ([script, options]) => {
  const { execArgv = process.execArgv } = (options ?? {}) as WorkerOptions;
  return [script, { ...(options as WorkerOptions), execArgv: ["--require", __filename, ...execArgv] }];
});
syncBuiltinESMExports();

function sealProcesses(): void {
  const child = binding<{ Process: { prototype: { spawn: (first: unknown, ...rest: unknown[]) => number } } }>("process_wrap").Process.prototype;
  const { spawn } = child;
  child.spawn = function (first, ...rest) {
    // Only a real attempt sets up the child's streams, so it is made on a path that cannot exist.
    const file = join(__filename, "none");
    if (typeof first === "string") spawn.call(this, file, ...rest);
    else if ((first as { file?: string }).file) spawn.call(this, { ...(first as object), file }, ...rest);
    return errno("EACCES");
  };
  wrap(binding<{ spawn(): object }>("spawn_sync"), "spawn", () => ({ error: errno("EACCES"), status: null, signal: null, output: null, pid: 0 }));
  // Pi leads a process group, in which it is alone.
  wrap(process as unknown as { _kill(pid: number): number }, "_kill", (proceed, _process, pid) =>
    [process.pid, -process.pid, 0].includes(Number(pid)) ? proceed() : errno("EPERM"),
  );
  forbid(process, "execve", "a program");
}

/** Closes the ways to the system that do not lead through node:fs and node:net. */
function sealNativeCode(): void {
  // Pi does without its own addons, one of which can write to the user's clipboard.
  forbid(process, "dlopen", "a native addon");
  const ffi = builtin("node:ffi");
  for (const name of ["dlopen", "DynamicLibrary"]) if (ffi) forbid(ffi, name, "a native library");

  const sqlite = builtin("node:sqlite") as { DatabaseSync: { prototype: object }; backup?(from: unknown, to: unknown): unknown } | undefined;
  if (sqlite) {
    forbid(sqlite.DatabaseSync.prototype, "loadExtension", "a native library");
    wrapClass(sqlite, "DatabaseSync", (args) => {
      const [file, options] = args as [unknown, { readOnly?: boolean } | undefined];
      if (!options?.readOnly) checkDatabase(file);
      return args;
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
