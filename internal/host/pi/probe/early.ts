// Sees the package call an action of Pi's before Pi has bound it. That is before the watch on caught errors begins.

import { attribute, describe } from "./cause.ts";
import { emit } from "./channel.ts";
import type { Host } from "./types.ts";
import { wrap } from "./wrap.ts";

type Actions = Record<string, ((...args: unknown[]) => unknown) | undefined>;

export function watchEarlyActions(host: Host): void {
  const loader = host.DefaultResourceLoader.prototype as unknown as Actions;
  if (!loader.loadExtensionFactories) return;
  wrap(loader, "loadExtensionFactories", (proceed, _loader, runtime) => {
    const actions = Object(runtime) as Actions;
    // Until they are bound, all the actions are one function.
    const unbound = actions.getActiveTools;
    const names = Object.keys(actions).filter((name) => unbound && actions[name] === unbound);
    if (names.length > 1) for (const name of names) wrap(actions, name, tellFailure);
    return proceed();
  });
}

function tellFailure(act: () => unknown): unknown {
  try {
    return act();
  } catch (error) {
    attribute(error, { code: "too early" });
    emit("caught", describe(error));
    throw error;
  }
}
