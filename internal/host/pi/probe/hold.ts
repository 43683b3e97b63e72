// Holds a turn back just before its request, so that a user can act while Pi is busy.

let hold: { reached: Promise<void>; reach?: () => void; release?: () => void } | undefined;

/** Has the next request held. The promise resolves once it is. */
export function wantHold(): Promise<void> {
  let reach: (() => void) | undefined;
  const reached = new Promise<void>((resolve) => (reach = resolve));
  hold = { reached, reach };
  return reached;
}

/** Is awaited before each request of the main agent. */
export async function holdRequest(): Promise<void> {
  const wanted = hold;
  if (!wanted || wanted.release) return;
  await new Promise<void>((resolve) => {
    wanted.release = resolve;
    wanted.reach?.();
  });
}

export function releaseHold(): void {
  hold?.release?.();
  hold = undefined;
}

export function isHeld(): boolean {
  return hold?.release !== undefined;
}

/** Resolves with the work, or once the turn is held. */
export function untilHeld(work: Promise<unknown>): Promise<unknown> {
  return hold ? Promise.race([work, hold.reached]) : work;
}
