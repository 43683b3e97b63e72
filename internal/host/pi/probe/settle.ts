// Knowing that a step is over, from the work that Pi has in hand rather than from a clock.

import { setImmediate as nextTurn, setTimeout as delay } from "node:timers/promises";
import { handlers } from "./channel.ts";
import { isHeld, untilHeld } from "./hold.ts";
import { current } from "./state.ts";
import { reportState } from "./watch.ts";

const pending = new Set<Promise<unknown>>();
let started = 0;
let tracking = true;

/** Counts a promise as work in hand. The result rejects as the promise does, so an unhandled rejection stays one. */
export function track<T>(work: Promise<T>): Promise<T> {
  if (!tracking) return work;
  const promise = Promise.resolve(work);
  started++;
  pending.add(promise);
  return promise.finally(() => pending.delete(promise));
}

/** Begins work that no step waits for. */
export function untracked<T>(begin: () => T): T {
  tracking = false;
  try {
    return begin();
  } finally {
    tracking = true;
  }
}

export function isBusy(): boolean {
  return pending.size > 0 || (Boolean(current.session?.agent.state.isStreaming) && !isHeld());
}

/** Returns for how many milliseconds Pi has had nothing to do. Bun does not count that, so there it is the time not spent computing. */
export function idleTime(): number {
  if (!process.versions.bun) return performance.eventLoopUtilization().idle;
  const { user, system } = process.cpuUsage();
  return performance.now() - (user + system) / 1000;
}

/** Returns a test of whether Pi has sat idle for so many milliseconds, which a busy machine does not hasten. Zero is for ever. */
export function outOfPatience(patience: number): () => boolean {
  const [idleBefore, cpuBefore] = [idleTime(), process.cpuUsage()];
  // The second limit is for a package that keeps Pi at work without end.
  return () => patience > 0 && (idleTime() - idleBefore > patience || process.cpuUsage(cpuBefore).user / 1000 > 8 * patience);
}

/** Resolves once a whole pass finds no work and starts none. It cannot foresee a timer. */
export async function idle(): Promise<void> {
  for (let quiet = 0; quiet < 2; ) {
    const [before, queue] = [started, current.session?._agentEventQueue];
    const busy = isBusy();
    const turn = Promise.allSettled([current.session?.agent.waitForIdle(), current.session?.waitForIdle?.()]);
    await Promise.allSettled([...pending, queue, untilHeld(turn)]);
    await nextTurn();
    quiet = busy || started !== before || current.session?._agentEventQueue !== queue ? 0 : quiet + 1;
  }
}

/** Resolves once the work has ended, or Pi has sat idle for so many milliseconds. */
export async function patiently(work: Promise<unknown>, patience: number): Promise<void> {
  const givenUp = outOfPatience(patience);
  const done = Promise.allSettled([work]).then(() => true);
  while (!givenUp() && !(await Promise.race([done, delay(20, false, { ref: false })])));
}

handlers.settle = async ({ patience }: { patience: number }) => {
  await (patience ? patiently(idle(), patience) : idle());
  reportState();
};
