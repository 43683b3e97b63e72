// What the package makes that lasts until it is released: intervals, watchers, servers, programs and listeners on the process.

import type { EventEmitter } from "node:events";
import fs from "node:fs";
import { Server } from "node:net";
import { current, packageSite } from "./state.ts";
import { wrap } from "./wrap.ts";

interface Lasting {
  what: string;
  event?: string;
  site: string;
  program: boolean;
  loading: boolean;
  isThere(): boolean;
}

let lasting: Lasting[] = [];
let watching = false;
const maxLasting = 200;

export function noteLasting(what: string, isThere: () => boolean, event?: string): void {
  const site = watching && packageSite("caller");
  if (site && listLasting().length < maxLasting) lasting.push({ what, event, site, program: what === "a program", loading: current.loading, isThere });
}

export function listLasting(): Lasting[] {
  return (lasting = lasting.filter((thing) => thing.isThere()));
}

export function watchLasting(): void {
  watching = true;
  const untilClosed = <T extends EventEmitter>(what: string, made: T): T => {
    let open = true;
    noteLasting(what, () => open);
    return made.once("close", () => (open = false));
  };
  wrap(fs, "watch", (proceed) => untilClosed("a file watcher", proceed()));
  wrap(Server.prototype, "listen", (proceed, server) => {
    noteLasting("a server", () => server.listening);
    return proceed();
  });
  const emitters: Record<string, EventEmitter> = { process, "process.stdin": process.stdin, "process.stdout": process.stdout };
  for (const [name, emitter] of Object.entries(emitters)) {
    for (const method of ["on", "addListener", "prependListener"] as const) {
      wrap(emitter, method, (proceed, _emitter, event, listener) => {
        noteLasting(`a listener for ${String(event)} on ${name}`, () => emitter.rawListeners(event).includes(listener), String(event));
        return proceed();
      });
    }
  }
}
