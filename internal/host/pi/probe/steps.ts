// What piverify asks of Pi between two steps, and the steps that have no key.

import { session } from "./actions.ts";
import { watchNextStep } from "./caught.ts";
import { handlers } from "./channel.ts";
import { newDrawing } from "./drawing.ts";
import { isHeld } from "./hold.ts";
import { listLasting } from "./lasting.ts";
import { serversStarted } from "./mcp.ts";
import { newlyAsked } from "./asked.ts";
import { checkSaved } from "./results.ts";
import { isBusy, track } from "./settle.ts";
import { current, loadedExtensions } from "./state.ts";
import { openDialogs } from "./terminal.ts";
import { newlyOpened } from "./ui.ts";
import { newlyAskedForFile } from "./watch.ts";
import { newWork } from "./work.ts";
import { newWrites } from "./writes.ts";

handlers.look = () => {
  watchNextStep();
  const otherModel = current.session !== undefined && session().model?.provider !== "piverify";
  const { wanted, fetched, commands } = newlyAsked();
  const effects = { ...newWork(), fetched, drew: newDrawing(), askedSessionFile: newlyAskedForFile() };
  checkSaved();
  return { working: isBusy(), open: openDialogs() > 0, held: isHeld(), otherModel, effects, openedAt: newlyOpened(), wanted, commands, written: newWrites(), lasting: listLasting() };
};

handlers.activate = async (tool: string) => {
  await serversStarted();
  session().setActiveToolsByName([...new Set([...session().getActiveToolNames(), tool])]);
  if (!session().getActiveToolNames().includes(tool)) throw new Error(`there is no tool ${tool}`);
};

/** Gives a prompt to a `pi -p` that is being held. */
handlers.prompt = async (text: string) => {
  await serversStarted();
  track(session().prompt(text)).catch(() => undefined);
};

/** Returns what a command offers after a prefix, and the words that its code or description compares its arguments with. */
handlers.argumentsOf = async ({ name, prefix }: { name: string; prefix: string }) => {
  const command = loadedExtensions().find((extension) => extension.commands.has(name))?.commands.get(name);
  const text = `${String(command?.source)} ${command?.description ?? ""}`;
  const words = [...text.matchAll(/(?:case|===?|startsWith\()\s*["'](-{0,2}[a-z][\w-]{1,20})["' ]|([a-z][\w-]+)\s?(?=\|\s?[a-z])|(?<=[a-z]\s?\|\s?)([a-z][\w-]+)/g)];
  // An error here is left for Pi's own editor to meet.
  const items = await Promise.resolve().then(() => command?.getArgumentCompletions?.(prefix)).catch(() => null);
  return {
    ignored: ignoresArguments(String(command?.source)),
    completes: Boolean(command?.getArgumentCompletions),
    completions: Array.isArray(items) ? (items as { value?: unknown }[]).flatMap((item) => (typeof item?.value === "string" ? [item.value] : [])) : [],
    words: [...new Set(words.map((match) => match[1] ?? match[2] ?? match[3]))],
  };
};

/** Reports whether a handler's code names no first parameter, or never uses it. */
function ignoresArguments(source: string): boolean {
  const name = /^[\w\s]*\(\s*(\w*)\s*[,)]/.exec(source)?.[1];
  return name !== undefined && !/\barguments\b|\[native code]/.test(source) && (name === "" || source.split(new RegExp(`\\b${name}\\b`)).length === 2);
}

let gate: Promise<void> | undefined;

/** Keeps `pi -p` from its one prompt, and so alive, until piverify has played its own steps. */
export function holdPrintMode(): void {
  const alive = setInterval(() => undefined, 1 << 30);
  gate = new Promise((resolve) => {
    handlers.release = () => {
      clearInterval(alive);
      resolve();
    };
  });
}

/** Returns what the first prompt has to wait for, once. */
export function takeGate(): Promise<void> | undefined {
  const taken = gate;
  gate = undefined;
  return taken;
}
