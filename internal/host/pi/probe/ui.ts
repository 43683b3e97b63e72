// Reports what the package shows, and has piverify answer its dialogs.

import { describe } from "./cause.ts";
import { ask, emit } from "./channel.ts";
import { watchComponents } from "./drawing.ts";
import { checkShortcuts, watchKeyListeners } from "./keys.ts";
import { noteServerFailures } from "./mcp.ts";
import { track } from "./settle.ts";
import { loadedExtensions, packageSite, real } from "./state.ts";
import { awaitKeys } from "./terminal.ts";
import type { Host, UI } from "./types.ts";
import { watchEditor } from "./watch.ts";
import { firstSight, wrap } from "./wrap.ts";

interface Answer {
  /** Draw the real dialog, for typed keys to answer. */
  show?: boolean;
  cancel?: boolean;
  text?: string;
  index?: number;
}

function resultOf(method: string, options: unknown[], answer: Answer): unknown {
  if (method === "confirm") return !answer.cancel;
  if (answer.cancel) return undefined;
  return method === "select" ? options[answer.index ?? 0] : (answer.text ?? "");
}

let openedAt: string | undefined;

/** Returns the stack of the package's last call of ui.custom, once. */
export function newlyOpened(): string | undefined {
  const site = openedAt;
  openedAt = undefined;
  return site;
}

export function watchUI(ui: UI): void {
  for (const method of ["confirm", "select", "input", "editor"] as const) {
    wrap(ui, method, async (proceed, _ui, title: string, more?: unknown) => {
      const options = Array.isArray(more) ? (more as unknown[]) : [];
      const dialog = { method, title: String(title), message: typeof more === "string" ? more : "", options: options.map(String) };
      const answer = await track(ask<Answer>("dialog", { dialog }));
      const data = answer.show ? await awaitKeys(proceed()) : resultOf(method, options, answer);
      emit("answer", { key: dialog.title, data });
      return data;
    });
  }
  watchComponents(ui);
  watchEditor(ui);
  watchKeyListeners(ui);
  wrap(ui, "custom", (proceed) => {
    openedAt = packageSite("anywhere");
    return awaitKeys(proceed());
  });
  wrap(ui, "notify", (proceed, _ui, text, level) => {
    emit("notify", { key: String(level ?? "info"), text: String(text) });
    noteServerFailures(String(text));
    return proceed();
  });
  wrap(ui, "setStatus", (proceed, _ui, key, text) => {
    emit("status", { key: String(key), text: typeof text === "string" ? text : "", cleared: text === undefined });
    return proceed();
  });
  wrap(ui, "setWidget", (proceed, _ui, key, content) => {
    emit("widget", { key: String(key), text: Array.isArray(content) ? content.join("\n") : "", cleared: content === undefined });
    return proceed();
  });
}

/** A shortcut's handler gets a UI of its own, which no session is bound to, and Pi shows its errors only on the screen. */
export function watchShortcuts(host: Host): void {
  wrap(host.InteractiveMode.prototype, "setupExtensionShortcuts", (proceed, mode, runner) => {
    checkShortcuts(runner, mode.keybindings.getEffectiveConfig());
    for (const { path, shortcuts } of loadedExtensions()) {
      for (const [key, shortcut] of shortcuts) {
        if (typeof shortcut.handler !== "function" || !firstSight(shortcut)) continue;
        // An error that is thrown at once is left to end Pi, as it does for users.
        wrap(shortcut, "handler", (handle) =>
          track(Promise.resolve(handle())).catch((error: unknown) => {
            emit("error", { ...describe(error), path: real(path), event: `shortcuts:${key}` });
            throw error;
          }),
        );
      }
    }
    return proceed();
  });
  wrap(host.InteractiveMode.prototype, "createExtensionUIContext", (proceed) => {
    const ui = proceed();
    if (firstSight(ui)) watchUI(ui);
    return ui;
  });
}
