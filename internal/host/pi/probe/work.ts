// The timers, programs and requests that the package has under way, which may outlive the session that started them.

import { ChildProcess } from "node:child_process";
import { setImmediate as nextTurn, setTimeout as delay } from "node:timers/promises";
import { idleTime, isBusy } from "./settle.ts";
import { real } from "./snapshot.ts";
import { wrap } from "./wrap.ts";

interface Timer {
  _destroyed?: boolean;
  _onTimeout?: ((...args: unknown[]) => void) | null;
  _timerArgs?: unknown[];
  _repeat?: number | null;
}

/** The package's timers, each with the time at which it is due. */
const timers = new Map<Timer, number>();
const children = new Set<ChildProcess>();
/** While work is paused, these deliver the ends of programs and requests. */
let held: (() => void)[] | undefined;
/** What has been started since the last call of newWork. */
let recent: Timer[] = [];
let begun = false;
let requests = 0;
let replacing = false;

let packageDir = "";
const owners = new Map<string, boolean>();

/** Reports whether the innermost frame outside the probe is the package's. */
export function calledByPackage(): boolean {
  const caller = /(\/[^()\n]*|[A-Z]:\\[^()\n]*|node:[\w/]+):\d+:\d+\)?$/m.exec(new Error().stack?.replace(/^.*probe\.mjs.*$/gm, "") ?? "")?.[1] ?? "";
  if (!owners.has(caller)) owners.set(caller, real(decodeURI(caller.replace(/^\/+/, "/"))).startsWith(packageDir));
  return owners.get(caller) === true;
}

export function watchWork(dir: string): void {
  packageDir = dir;
  for (const name of ["setTimeout", "setInterval"] as const) {
    wrap(globalThis, name, (proceed, _self, ...[, ms]) => {
      const timer = proceed();
      if (calledByPackage()) {
        for (const old of timers.keys()) if (old._destroyed) timers.delete(old);
        timers.set(timer, performance.now() + Number(ms ?? 0));
        recent = [...recent.filter(isLive), timer];
      }
      return timer;
    });
  }
  wrap(ChildProcess.prototype as ChildProcess & { spawn(): unknown }, "spawn", (proceed, child) => {
    children.add(child.once("close", () => children.delete(child)));
    begun = true;
    if (held) holdEnd(child);
    return proceed();
  });
  wrap(globalThis, "fetch", (proceed, _self, _input, init) => {
    if (typeof init?.body === "string" && init.body.includes('"piverify_main":true')) return proceed();
    requests++;
    return proceed().finally(() => {
      requests--;
      begun ||= !isBusy();
      return held && new Promise<void>((deliver) => held?.push(deliver));
    });
  });
}

function isLive(timer: Timer): boolean {
  return !timer._destroyed;
}

/** Reports whether the package has started a program, or left a timer or a request, since the last call. */
export function newWork(): boolean {
  const result = recent.splice(0).some(isLive) || begun || requests > 0;
  begun = false;
  return result;
}

function holdEnd(child: ChildProcess): void {
  wrap(child, "emit", (proceed, _child, event: string | symbol) => {
    if (!held || (event !== "exit" && event !== "close")) return proceed();
    held.push(proceed);
    return true;
  });
}

/** Makes each program and request that starts from now on seem to run until Pi has nothing else to do. */
export async function pauseWork(): Promise<void> {
  if (held) return;
  const queue: (() => void)[] = (held = []);
  // Work that stays in hand while Pi is idle waits for what is held back. Idle time, unlike the clock's, does not grow on a busy machine.
  for (let since = idleTime(); held === queue; await delay(5, undefined, { ref: false })) {
    if (queue.length === 0 || !isBusy()) since = idleTime();
    if (idleTime() - since > (replacing ? 600 : 60)) for (const deliver of queue.splice(0)) deliver();
  }
}

/** Holds paused work back for longer, since it is meant to outlast this. */
export async function replaceSession(replace: () => unknown): Promise<void> {
  replacing = true;
  await Promise.resolve(replace()).finally(() => (replacing = false));
}

/** Lets the package's programs end and fires its timers, as if a long time had passed. */
export async function finishWork(): Promise<void> {
  const ends = held?.splice(0) ?? [];
  held = undefined;
  // Each runs in a task of its own, so that what it throws is as uncaught as it would have been.
  for (const deliver of ends) setImmediate(deliver);
  await programsEnded();
  // The second round is for a timer that sets the next.
  for (let round = 0; round < 2; round++) {
    for (const [timer] of [...timers].sort((a, b) => a[1] - b[1])) {
      setImmediate(fire, timer);
      await nextTurn();
      await nextTurn();
    }
    await programsEnded();
  }
}

function fire(timer: Timer): void {
  const callback = timer._onTimeout;
  if (timer._destroyed || !callback) return;
  if (!timer._repeat) clearTimeout(timer as NodeJS.Timeout);
  callback.apply(timer, timer._timerArgs ?? []);
}

const lasting = new WeakSet<ChildProcess>();

/** Waits a little for the programs that are running. One that outlasts that, such as a server, is not waited for again. */
async function programsEnded(): Promise<void> {
  for (let waited = 0; waited < 100 && [...children].some((child) => !lasting.has(child)); waited++) await delay(5);
  for (const child of children) lasting.add(child);
  await nextTurn();
}
