// What a user can do to a session, done through Pi's own actions so that it is the same in every mode.

import { existsSync } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import { handlers } from "./channel.ts";
import { watchingLoadErrors } from "./errors.ts";
import { isHeld, releaseHold, untilHeld, wantHold } from "./hold.ts";
import { logIn } from "./login.ts";
import { track, untracked } from "./settle.ts";
import { current } from "./state.ts";
import type { Bindings, Json } from "./types.ts";
import { finishWork, pauseWork } from "./work.ts";

interface Models {
  getModel?(provider: string, id: string): Json | undefined;
  find?(provider: string, id: string): Json | undefined;
}

export interface SessionActions {
  model?: { provider: string; id: string };
  modelRuntime?: Models;
  modelRegistry?: Models;
  settingsManager: { getCompactionSettings(...args: unknown[]): Json };
  sessionManager: { getSessionFile(): string | undefined };
  getUserMessagesForForking(): { entryId: string }[];
  setModel(model: Json): Promise<unknown>;
  setThinkingLevel(level: string): void;
  setSessionName(name: string): void;
  compact(): Promise<unknown>;
  abort(): Promise<void>;
  prompt(text: string, options?: Json): Promise<unknown>;
  sendCustomMessage(message: Json, options: Json): Promise<unknown>;
  getActiveToolNames(): string[];
  setActiveToolsByName(names: string[]): void;
}

export function session(): SessionActions {
  return current.session as unknown as SessionActions;
}

let actions: Bindings["commandContextActions"];
/** The files of the main sessions so far, the current one last. */
const files: (string | undefined)[] = [];

/** Is called as each main session begins. */
export function bindActions(bindings: Bindings): void {
  actions = bindings.commandContextActions;
  files.push(session().sessionManager.getSessionFile());
}

async function selectScripted(id: string): Promise<void> {
  const { modelRuntime, modelRegistry } = session();
  const model = modelRuntime?.getModel?.("piverify", id) ?? modelRegistry?.find?.("piverify", id);
  if (!model) throw new Error("there is no scripted model to change to");
  await session().setModel(model);
}

function promptAt(index: number): string {
  const prompt = session().getUserMessagesForForking().at(index);
  if (!prompt) throw new Error("the session has no prompt to go back to");
  return prompt.entryId;
}

/** A PNG of one pixel. */
const image = { type: "image", mimeType: "image/png", data: "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==" };

async function holdTurn(): Promise<void> {
  void wantHold();
  await untilHeld(untracked(() => session().prompt("Hello."))).finally(() => isHeld() || releaseHold());
  if (!isHeld()) throw new Error("the turn ended before the model was asked");
}

/** A user does this with keys, where nothing catches an error. */
function changeTheme(): Promise<void> {
  const ui = current.terminal?.createExtensionUIContext();
  setImmediate(() => ui?.setTheme(ui.theme.name === "light" ? "dark" : "light"));
  return nextTurn();
}

const steps: Record<string, () => unknown> = {
  reload: () => watchingLoadErrors(() => actions?.reload()),
  fork: () => watchingLoadErrors(() => actions?.fork(promptAt(-1))),
  tree: () => actions?.navigateTree(promptAt(-1), { summarize: true }),
  rewind: () => actions?.navigateTree(promptAt(0), { summarize: false }),
  theme: changeTheme,
  login: logIn,
  "send-image": () => session().prompt("What is this?", { images: [image] }),
  "hold-turn": holdTurn,
  resume() {
    const earlier = files.findLast((file) => file && file !== files.at(-1) && existsSync(file));
    if (!earlier) throw new Error("there is no earlier session with an answer in it to resume");
    return watchingLoadErrors(() => actions?.switchSession(earlier));
  },
  async compact() {
    // Pi keeps the newest 20,000 tokens, and would find nothing to compact in a short session.
    const settings = session().settingsManager;
    const usual = settings.getCompactionSettings.bind(settings);
    settings.getCompactionSettings = (...args) => ({ ...usual(...args), keepRecentTokens: 1 });
    await session().compact().finally(() => Reflect.deleteProperty(settings, "getCompactionSettings"));
  },
  async "switch-model"() {
    const toOther = session().model?.id === "scripted";
    await selectScripted(toOther ? "scripted-thinking" : "scripted");
    if (toOther) session().setThinkingLevel("high");
  },
  rename: () => session().setSessionName("Renamed"),
  "extension-turn": () => session().sendCustomMessage({ customType: "piverify", content: "Go on.", display: true }, { triggerTurn: true }),
  "pause-work": () => void pauseWork(),
  "finish-work": () => (releaseHold(), finishWork()),
  abort: () => void session().abort(),
};

let outcome: { failure?: string } = {};

export function watchActions(earlier: string | undefined): void {
  files.push(earlier);
  // This returns at once, since the step may open a dialog that waits for keys.
  handlers.begin = (name: string) => {
    const own: typeof outcome = (outcome = {});
    void track(Promise.resolve().then(steps[name])).catch((error: unknown) => (own.failure = error instanceof Error ? error.message : String(error)));
  };
  handlers.outcome = () => {
    if (outcome.failure) throw new Error(outcome.failure);
  };
}
