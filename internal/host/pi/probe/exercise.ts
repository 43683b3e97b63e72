// What exercising a package needs: every tool within the model's reach, and the errors that Pi swallows while it draws.

import { describe, handlers } from "./channel.ts";
import { currentSession } from "./settle.ts";
import { loadedExtensions } from "./snapshot.ts";
import { wrap } from "./wrap.ts";

interface ToolSwitch {
  getActiveToolNames(): string[];
  setActiveToolsByName(names: string[]): void;
}

type Renderer = "renderCall" | "renderResult";
type Renderers = Record<Renderer, (...args: unknown[]) => unknown>;

const failures = new Map<string, object>();

handlers.activate = (name: string) => {
  const session = currentSession() as unknown as ToolSwitch;
  const active = session.getActiveToolNames();
  if (!active.includes(name)) session.setActiveToolsByName([...active, name]);
};

handlers.watchRenderers = () => {
  for (const { definition } of loadedExtensions().flatMap((extension) => [...extension.tools.values()])) {
    for (const name of ["renderCall", "renderResult"] as const) {
      if (typeof definition[name] === "function") watch(definition as unknown as Renderers, name);
    }
  }
};

handlers.rendererFailures = () => [...failures.values()];

function watch(tool: Renderers, event: Renderer): void {
  wrap(tool, event, (proceed, _tool, ...args) => {
    const { toolCallId: callId, expanded } = args.at(-1) as { toolCallId?: string; expanded?: boolean };
    // Pi first draws a call while its arguments are still arriving. Only the last attempt shows.
    const key = JSON.stringify([callId, event, Boolean(expanded)]);
    failures.delete(key);
    try {
      return proceed();
    } catch (error) {
      failures.set(key, { callId, error: { ...describe(error), event } });
      throw error;
    }
  });
}
