// Tells what a person does in the terminal, in the terms of a scenario's steps.

import { setTimeout as delay } from "node:timers/promises";
import { emit } from "./channel.ts";
import { idle } from "./settle.ts";
import { loadedExtensions } from "./state.ts";
import { textOf } from "./tools.ts";
import type { Host, Importer, InteractiveMode, Message } from "./types.ts";
import { wrap } from "./wrap.ts";

interface Component {
  render(width: number): string[];
}

interface Keyboard {
  ProcessTerminal: { prototype: { start(onInput: (data: string) => void, onResize: () => void): void } };
  parseKey(data: string): string | undefined;
  matchesKey(data: string, key: string): boolean;
  isKeyRelease(data: string): boolean;
  decodeKittyPrintable(data: string): string | undefined;
}

/** The width at which a recording is played. */
const columns = 80;
const [pasteStart, pasteEnd] = ["\x1b[200~", "\x1b[201~"];

let mode: InteractiveMode | undefined;
let inputs = 0;
let lastFocused: Component | undefined;

export async function watchUser(host: Host, load: Importer): Promise<void> {
  const keyboard = (await load("@mariozechner/pi-tui")) as Keyboard;
  wrap(host.InteractiveMode.prototype, "setupEditorSubmitHandler", (proceed, self) => {
    proceed();
    mode = self;
    wrap(self.defaultEditor, "onSubmit", (submit, _editor, text) => {
      emit("typed", { text });
      return submit();
    });
  });
  // Pi has a terminal of its own here, and no shell that could bring it back.
  wrap(host.InteractiveMode.prototype, "handleCtrlZ", () => undefined);
  const { prototype } = keyboard.ProcessTerminal;
  const start = Reflect.get(prototype, "start");
  prototype.start = function (onInput, onResize) {
    const told = (data: string): void => {
      if (!keyboard.isKeyRelease(data)) tellKey(keyboard, data);
      onInput(data);
      void tellIdle(++inputs);
    };
    start.call(this, told, onResize);
  };
}

/** Of the keys in the editor only shortcuts count, since the text that the others make is told whole. */
function tellKey(keyboard: Keyboard, data: string): void {
  const focused = ((mode?.renderer ?? mode?.ui) as { focusedComponent?: Component } | undefined)?.focusedComponent;
  if (!focused || (focused as unknown) === mode?.editor) {
    const shortcut = loadedExtensions()
      .flatMap(({ shortcuts }) => [...shortcuts.keys()])
      .find((key) => keyboard.matchesKey(data, key));
    if (shortcut) emit("key", { key: shortcut });
    else if (keyboard.matchesKey(data, "escape")) emit("escape");
    return;
  }
  const pasted = data.startsWith(pasteStart) ? data.slice(pasteStart.length).replace(pasteEnd, "") : undefined;
  const text = pasted ?? keyboard.decodeKittyPrintable(data) ?? (/^\P{Cc}+$/u.test(data) ? data : undefined);
  const key = text === undefined ? keyboard.parseKey(data) : undefined;
  if (text === undefined && key === undefined) return;
  if (focused !== lastFocused) emit("focus", { text: drawingOf(focused) });
  lastFocused = focused;
  emit("key", { key, text });
}

function drawingOf(component: Component): string {
  try {
    return component.render(columns).join("\n");
  } catch {
    return "";
  }
}

/** What happens after this is the package's own later work, for which a scenario has to wait. */
async function tellIdle(input: number): Promise<void> {
  await delay(0);
  await idle();
  if (input === inputs) emit("idle");
}

/** Tells of a reply as the model gave it, before any hook has changed its calls. */
export function tellReply({ role, content, errorMessage }: Message): void {
  if (!mode || role !== "assistant" || errorMessage) return;
  emit("reply", { text: textOf(content), data: Array.isArray(content) ? content.filter(({ type }) => type === "toolCall") : [] });
}
