// Gives Node the console that it is attached to. Wine starts the child of a pseudo-console with no standard handles.

import { openSync } from "node:fs";
import { isatty, ReadStream, WriteStream } from "node:tty";
import { isMainThread } from "node:worker_threads";

process.execArgv = process.execArgv.filter((arg, n, all) => arg !== __filename && all[n + 1] !== __filename);
if (isMainThread && !isatty(0)) {
  const open = (device: string): number => openSync(`\\\\.\\${device}`, "r+");
  const streams = { stdin: new ReadStream(open("CONIN$")), stdout: new WriteStream(open("CONOUT$")), stderr: new WriteStream(open("CONOUT$")) };
  for (const [name, value] of Object.entries(streams)) Object.defineProperty(process, name, { value });
}
