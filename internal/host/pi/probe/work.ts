// The timers and programs that the package has under way, which may outlive the session that started them.

import { ChildProcess } from "node:child_process";
import { setImmediate as nextTurn, setTimeout as delay } from "node:timers/promises";
import { isBusy } from "./settle.ts";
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
/** While work is paused, these deliver the ends of programs. */
let held: (() => void)[] | undefined;
/** What has been started since the last call of newWork. */
let recent: (Timer | ChildProcess)[] = [];

export function watchWork(packageDir: string): void {
  const owners = new Map<string, boolean>();
  const calledByPackage = (): boolean => {
    const caller = /(\/[^()\n]*|[A-Z]:\\[^()\n]*):\d+:\d+\)?$/m.exec(new Error().stack?.replace(/^.*probe\.mjs.*$/gm, "") ?? "")?.[1] ?? "";
    if (!owners.has(caller)) owners.set(caller, real(decodeURI(caller.replace(/^\/+/, "/"))).startsWith(packageDir));
    return owners.get(caller) === true;
  };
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
    recent.push(child);
    if (held) holdEnd(child);
    return proceed();
  });
}

function isLive(work: Timer | ChildProcess): boolean {
  return work instanceof ChildProcess ? children.has(work) : !work._destroyed;
}

/** Reports whether the package has started a program, or left a timer, since the last call. */
export function newWork(): boolean {
  return recent.splice(0).some((work) => work instanceof ChildProcess || isLive(work));
}

function holdEnd(child: ChildProcess): void {
  wrap(child, "emit", (proceed, _child, event: string | symbol) => {
    if (!held || (event !== "exit" && event !== "close")) return proceed();
    held.push(proceed);
    return true;
  });
}

/** Makes each program that starts from now on seem to run until Pi has nothing else to do. */
export async function pauseWork(): Promise<void> {
  if (held) return;
  const queue: (() => void)[] = (held = []);
  // Work that stays in hand while a program is held back is waiting for that program.
  for (let waited = 0; held === queue; await delay(5, undefined, { ref: false })) {
    waited = queue.length > 0 && isBusy() ? waited + 1 : 0;
    if (waited > 20) for (const deliver of queue.splice(0)) deliver();
  }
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
