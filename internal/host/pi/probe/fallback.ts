// What Pi's public API alone can tell: a cross-check of the loader, and all there is if a future Pi changes its internals.

import { handlers } from "./channel.ts";
import { track } from "./settle.ts";
import { real } from "./state.ts";
import type { ExtensionAPI } from "./types.ts";

export function watchPublicly(pi: ExtensionAPI, followRuns: boolean): void {
  handlers.listing = () => [
    ...pi.getAllTools().map(({ name, description, parameters, sourceInfo }) => ({
      kind: "tool",
      name: String(name),
      description: String(description ?? ""),
      parameters,
      path: real(sourceInfo?.path),
    })),
    ...pi.getCommands().map(({ name, source, sourceInfo }) => ({ kind: source, name: String(name), path: real(sourceInfo?.path) })),
  ];
  if (!followRuns) return;
  let end: (() => void) | undefined;
  pi.on("before_agent_start", () => {
    end?.();
    void track(new Promise<void>((resolve) => (end = resolve)));
  });
  pi.on("agent_end", () => end?.());
}
