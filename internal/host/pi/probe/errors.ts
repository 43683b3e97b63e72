// Pi reports most errors without their stacks, and the stack is what gives the author's line.

import { ChildProcess } from "node:child_process";
import fs from "node:fs";
import { Server, Socket } from "node:net";
import { describe, remember } from "./cause.ts";
import { emit, handlers } from "./channel.ts";
import { firstSight, wrap } from "./wrap.ts";

/** Pi's loader asks `instanceof Error` of what an extension throws, and then keeps only the message. */
export function watchLoadErrors(): void {
  Object.defineProperty(Error, Symbol.hasInstance, {
    configurable: true,
    value(this: unknown, value: unknown): boolean {
      const isInstance = Function.prototype[Symbol.hasInstance].call(this, value);
      if (isInstance && this === Error) remember(value);
      return isInstance;
    },
  });
}

export function stopWatchingLoadErrors(): void {
  Reflect.deleteProperty(Error, Symbol.hasInstance);
}

/** Watches for as long as a step that loads the extensions again takes. */
export async function watchingLoadErrors(step: () => Promise<unknown> | undefined): Promise<unknown> {
  watchLoadErrors();
  try {
    return await step();
  } finally {
    stopWatchingLoadErrors();
  }
}

export function watchCrashes(): void {
  // The probe's own frames must not crowd the package's out.
  Error.stackTraceLimit = Math.max(Error.stackTraceLimit, 30);
  process.on("uncaughtExceptionMonitor", (error) => emit("uncaught", describe(error)));
  // Bun dies of a rejection without telling the monitor. A listener keeps it alive, so this one leaves and rejects again.
  if (process.versions.bun) {
    process.on("unhandledRejection", function tell(error) {
      if (process.listenerCount("unhandledRejection") > 1) return;
      emit("uncaught", describe(error));
      process.off("unhandledRejection", tell);
      void Promise.reject(error as Error);
    });
  }
  wrap(process, "exit", (proceed) => {
    emit("exit", { ...describe(new Error("process.exit() was called")), code: "exit" });
    return proceed();
  });
}

export interface Handle {
  unref?(): unknown;
  hasRef?(): boolean;
  _destroyed?: boolean;
  _handle?: { hasRef?(): boolean } | null;
}

const maxHandles = 1000;

/** Each handle's error has what it is as its message, and where it was made as its stack. */
export const made = new Map<Handle, Error>();

export function holdsProcess(handle: Handle): boolean {
  return !handle._destroyed && Boolean(handle.hasRef?.() ?? handle._handle?.hasRef?.());
}

/** Notes where each thing that can keep a process alive was made. */
export function watchHandles(): void {
  if (!firstSight(made)) return;
  const note = <T>(what: string, handle: T): T => {
    if (made.size >= maxHandles) for (const old of made.keys()) if (!holdsProcess(old)) made.delete(old);
    made.set(handle as Handle, new Error(what));
    return handle;
  };
  wrap(globalThis, "setInterval", (proceed) => note("an interval", proceed()));
  wrap(globalThis, "setTimeout", (proceed) => note("a timer", proceed()));
  wrap(fs, "watch", (proceed) => note("a file watcher", proceed()));
  wrap(fs, "watchFile", (proceed) => note("a file watcher", proceed()));
  wrap(Server.prototype, "listen", (proceed) => note("a server", proceed()));
  wrap(Socket.prototype, "connect", (proceed) => note("a connection", proceed()));
  wrap(ChildProcess.prototype as ChildProcess & { spawn(): unknown }, "spawn", (proceed, child) => {
    note("a child process", child);
    return proceed();
  });
  handlers.handles = () => [...made].filter(([handle]) => holdsProcess(handle)).map(([, origin]) => describe(origin));
}
