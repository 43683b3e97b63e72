// Compares the package's shortcuts and listeners for keys with what Pi makes of them.

import { tellBreach } from "./breach.ts";
import { emitted } from "./channel.ts";
import { inPackage, loadedExtensions, packageSite, real } from "./state.ts";
import type { Importer, Keybindings, ShortcutRunner, UI } from "./types.ts";

interface Keyboard {
  /** Pi's names of keys, and a function for each modifier. */
  Key: Record<string, unknown>;
  isKeyRelease(data: string): boolean;
}

let keyboard: Keyboard | undefined;

export async function watchKeys(load: Importer): Promise<void> {
  keyboard = (await load("@mariozechner/pi-tui")) as Keyboard;
}

/** Returns the modifiers in order, and then the key. */
function partsOf(name: string): string[] {
  const parts = name.toLowerCase().split(/\+(?!$)/);
  return [...parts.slice(0, -1).sort(), ...parts.slice(-1)];
}

function unknownPart(name: string, { Key }: Keyboard): string | undefined {
  const isKey = (part: string): boolean => /^[a-z0-9]$/.test(part) || Object.values(Key).some((key) => typeof key === "string" && key.toLowerCase() === part);
  return partsOf(name).find((part, i, all) => (i < all.length - 1 ? typeof Key[part] !== "function" : !isKey(part)));
}

/** Asks Pi which shortcuts it would skip. It compares spellings, so it is asked again with its own keys spelt as the package's. */
export function checkShortcuts(runner: ShortcutRunner, bindings: Keybindings): void {
  for (const { path, shortcuts } of loadedExtensions().filter(({ path }) => inPackage(real(path)))) {
    for (const name of shortcuts.keys()) {
      const source = { event: `shortcuts:${name}`, path: real(path) };
      const isSame = (key: string): boolean => String(partsOf(key)) === String(partsOf(name));
      const keysOf = (keys: Keybindings[string]): string[] => [keys ?? []].flat();
      const respelt = Object.fromEntries(Object.entries(bindings).map(([action, keys]) => [action, keysOf(keys).map((key) => (isSame(key) ? name : key))]));
      const skips = (given: Keybindings): boolean => !runner.getShortcuts(given).has(name.toLowerCase());
      const unknown = keyboard && unknownPart(name, keyboard);
      if (unknown !== undefined) tellBreach("no such key", source, unknown);
      else if (skips(bindings)) tellBreach("reserved key", source);
      else if (skips(respelt)) tellBreach("respelt key", source, Object.values(bindings).flatMap(keysOf).find(isSame));
    }
  }
}

/** Pi keeps the releases of keys from components, and not from these listeners. */
export function watchKeyListeners(ui: UI): void {
  const listen = ui.onTerminalInput?.bind(ui);
  if (!listen || !keyboard) return;
  ui.onTerminalInput = (listener) => {
    const site = packageSite("anywhere");
    return listen((data) => {
      const before = emitted();
      const result = listener(data);
      if (site && keyboard?.isKeyRelease(data) && emitted() > before) tellBreach("acts on release", { site });
      return result;
    });
  };
}
