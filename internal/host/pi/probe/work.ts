// The timers, programs and requests that the package has under way, which may outlive the session that started them.

import { ChildProcess, type SpawnOptions } from "node:child_process";
import { errorMonitor, type EventEmitter } from "node:events";
import { basename } from "node:path";
import { setImmediate as nextTurn, setTimeout as delay } from "node:timers/promises";
import { attribute } from "./cause.ts";
import { ask } from "./channel.ts";
import { noteLasting } from "./lasting.ts";
import { noteFetch } from "./asked.ts";
import { isLoopback } from "./route.ts";
import { here } from "./running.ts";
import { idleTime, isBusy, outOfPatience, patiently, track } from "./settle.ts";
import { calledByPackage } from "./state.ts";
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
let begun = { programs: new Set<string>(), timers: 0, fetches: 0 };
let replacing = false;
/** How long a step waits for a request to an outside host, in milliseconds. */
const requestPatience = 1000;

export function watchWork(): void {
  for (const name of ["setTimeout", "setInterval"] as const) {
    wrap(globalThis, name, (proceed, _self, ...[, ms]) => {
      const timer = proceed();
      if (calledByPackage()) {
        for (const old of timers.keys()) if (old._destroyed) timers.delete(old);
        timers.set(timer, performance.now() + Number(ms ?? 0));
        begun.timers++;
        if (name === "setInterval") noteLasting("an interval", () => !(timer as Timer)._destroyed);
      }
      return timer;
    });
  }
  wrap(ChildProcess.prototype as ChildProcess & { spawn(options: SpawnOptions): unknown }, "spawn", (proceed, child, { detached }) => {
    // A detached program is meant to outlast Pi.
    if (!detached) noteLasting("a program", () => child.pid !== undefined && child.exitCode === null && child.signalCode === null);
    children.add(child.once("close", () => children.delete(child)));
    const source = here();
    if (held) holdEnd(child);
    const result = proceed();
    begun.programs.add(basename(child.spawnfile ?? ""));
    // An error of the program's comes later, with none of the package's frames.
    for (const emitter of [child, child.stdin] as (EventEmitter | null)[]) emitter?.on(errorMonitor, (error) => attribute(error, source));
    return result;
  });
  wrap(globalThis, "fetch", (proceed, _self, input, init) => {
    if (typeof init?.body === "string" && init.body.includes('"piverify_main":true')) return proceed();
    const [source, response] = [here(), proceed()];
    begun.fetches++;
    noteFetch(input, init);
    // The sandbox refuses at once, and what the package makes of that belongs to this step.
    if (!isLoopback(input instanceof Request ? input.url : String(input))) void track(patiently(response, requestPatience));
    response.catch((error: unknown) => attribute(error, source));
    return response.finally(() => held && new Promise<void>((deliver) => held?.push(deliver)));
  });
}

/** Returns the programs, timers and requests that have been started since the last call. */
export function newWork(): object {
  const result = { ...begun, programs: [...begun.programs].sort() };
  begun = { programs: new Set(), timers: 0, fetches: 0 };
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
  const running = (): boolean => [...children].some((child) => !lasting.has(child));
  // On a busy machine a program may be waiting for a core, which only piverify can see.
  for (let round = 0; running() && (round === 0 || (round < 20 && (await ask<boolean>("programsWorking")))); round++) {
    for (const givenUp = outOfPatience(250); running() && !givenUp(); ) await delay(5);
  }
  for (const child of children) lasting.add(child);
  await nextTurn();
}
