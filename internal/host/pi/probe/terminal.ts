// Knowing, in the interactive mode, that typed keys have had their effect and that it is on the screen.

import { setTimeout as delay } from "node:timers/promises";
import { describe } from "./cause.ts";
import { emit, handlers } from "./channel.ts";
import { reportRendererFailures } from "./drawing.ts";
import { watchingLoadErrors } from "./errors.ts";
import { serversStarted } from "./mcp.ts";
import { idle, outOfPatience, track } from "./settle.ts";
import { current } from "./state.ts";
import type { Host } from "./types.ts";
import { reportState } from "./watch.ts";
import { replaceSession } from "./work.ts";
import { wrap } from "./wrap.ts";

/** The numbers of the dialogs that wait for keys. */
const open = new Set<number>();
let opened = 0;

export function openDialogs(): number {
  return open.size;
}

/** Marks a dialog as open until its promise settles. */
export function awaitKeys<T>(dialog: Promise<T>): Promise<T> {
  const number = ++opened;
  open.add(number);
  return Promise.resolve(dialog).finally(() => open.delete(number));
}

/** Pi's input buffer and renderer announce nothing, so their state is polled. */
async function until(condition: () => boolean): Promise<void> {
  while (!condition()) await delay(2);
}

interface Wait {
  /** How many bytes piverify has typed in all. */
  typed: number;
  /** A dialog with a higher number ends the wait, since only keys can move it on. */
  after: number;
  /** Written to the terminal behind the last drawing. */
  marker: string;
  /** The terminal's width, which Pi learns of by a signal. */
  columns: number;
  patience: number;
}

export function watchTerminal(host: Host): void {
  const { prototype } = host.InteractiveMode;
  let started = false;
  let received = 0;
  wrap(prototype, "init", (proceed, self) => {
    current.terminal = self;
    return proceed();
  });
  wrap(prototype, "getUserInput", (proceed) => {
    started = true;
    return proceed();
  });
  wrap(prototype, "handleBashCommand", (proceed) => track(proceed()));
  wrap(prototype, "handleReloadCommand", (proceed) => track(watchingLoadErrors(proceed)));
  wrap(prototype, "handleClearCommand", (proceed) => track(replaceSession(proceed)));
  // Pi exits when replacing the session throws, which a package's withSession callback can make it do.
  wrap(prototype, "handleFatalRuntimeError", (proceed, _self, _prefix, error) => {
    emit("uncaught", { ...describe(error), replacing: true });
    return proceed();
  });
  wrap(process.stdin as { push(chunk: Buffer | null): boolean }, "push", (proceed, _stdin, chunk) => {
    received += chunk?.length ?? 0;
    return proceed();
  });

  handlers.settle = async ({ typed, after, marker, columns, patience }: Wait): Promise<number> => {
    const screen = () => current.terminal?.renderer ?? current.terminal?.ui;
    await until(() => received >= typed && process.stdout.columns === columns && !screen()?.terminal?.stdinBuffer?.buffer);
    await delay(0);
    let done = false;
    void until(() => started)
      .then(idle)
      .then(() => (done = true));
    const givenUp = outOfPatience(patience);
    await until(() => done || (started && givenUp()) || [...open].some((number) => number > after));
    await delay(0);
    // An animation may ask for its next frame as it draws one.
    const drawnEnough = outOfPatience(100);
    await until(() => !screen()?.renderRequested || drawnEnough());
    reportRendererFailures();
    reportState();
    process.stdout.write(marker);
    return opened;
  };
  // With a dialog open, the text is meant for that, and has to be typed.
  handlers.setEditor = async (text: string): Promise<boolean> => {
    await serversStarted();
    if (open.size === 0) current.terminal?.editor.setText(text);
    return open.size === 0;
  };
  handlers.quit = () => void current.terminal?.shutdown();
}
