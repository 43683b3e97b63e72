// Code generated from the playbook's table by `go test ./npm -update`. DO NOT EDIT.
/* eslint-disable @typescript-eslint/no-explicit-any -- A package's own JSON has any shape. */

/** Packs and installs a package, once for a test run, and starts a real Pi on it in a fresh HOME. */
export function openPi(options?: Options): Promise<Pi>;

export interface Options extends World {
  /** The package's folder or tarball, or npm:NAME. The default is the working folder. */
  package?: string;
  /** A Pi version, as for --pi. The default is the newest that the package is verified on. */
  pi?: string;
  /** A file to read in place of piverify.yaml. */
  config?: string;
  /** A file that gets the coverage of every session that names it in this test run. */
  lcov?: string;
  /** Passes every result through `mask`. */
  mask?: boolean;
  sealed?: boolean;
  mode?: "rpc" | "print" | "tui";
  size?: `${number}x${number}` | { columns?: number; rows?: number };
  timeout?: Duration;
  provider?: string | { model: string; url?: string };
  mocks?: Record<string, Replies<Mock, any>>;
  side?: Replies<string | { if?: Matcher<string>; says?: string; error?: ProviderError; model?: Script }, ModelRequest, Reply>;
  entries?: Many<{ type: string; data?: unknown } | { user: string } | { assistant: string }>;
}

/** These add to the `world` of piverify.yaml. */
export interface World {
  args?: string[];
  env?: Record<string, string>;
  files?: Record<string, unknown>;
  fixture?: string;
  git?: boolean | { branch: string };
  trust?: boolean;
  settings?: Record<string, unknown>;
  companions?: string[];
  bin?: Record<string, boolean | Replies<BinReply, Seen["bin"][string][number]>>;
  http?: Record<string, Replies<HttpReply, Seen["http"][string][number]>>;
  ui?: Answers;
  setup?: Many<string>;
}

/** Each step rejects with a PiError where a playbook's step would fail. */
export interface Pi extends AsyncDisposable {
  readonly version: string;
  /** The real paths of the project, of HOME and of the installed package. */
  readonly project: string;
  readonly home: string;
  readonly package: string;
  /** What happened while Pi started. */
  readonly started: Seen;
  /** What the user types: a prompt or a /command. */
  when(text: string, model?: Script, more?: StepOptions): Promise<Seen>;
  /** A tool for the model to call, through Pi's validation and hooks. */
  call(tool: string, args?: object, more?: Omit<StepOptions, "model">): Promise<Called>;
  /** The user's own shell command, through Pi. */
  bash(input: string, more?: StepOptions): Promise<Seen>;
  /** Any command, against the installed copy. */
  run(input: string, more?: StepOptions): Promise<Seen>;
  /** Something that a user does to the session. */
  do(input: Word, more?: StepOptions): Promise<Seen>;
  /** A tool that is registered and inactive, to offer to the model. */
  activate(input: string, more?: StepOptions): Promise<Seen>;
  /** Something that a user does to the session. */
  fault(input: Word, more?: StepOptions): Promise<Seen>;
  /** A file to cut in half, as a crash or a full disk leaves it. */
  cut(input: string, more?: StepOptions): Promise<Seen>;
  /** A path to request of each web server that the package has open. */
  visit(input: string, more?: StepOptions): Promise<Seen>;
  /** Keys to press, in tui mode. */
  keys(input: Many<string>, more?: StepOptions): Promise<Seen>;
  /** A time to let pass, or expectations to wait for. */
  wait(input: Duration | Expect, more?: StepOptions): Promise<Seen>;
  /** Plays several steps as one part of a playbook, for those that depend on the next, such as a dialog and its keys. */
  play(...steps: Step[]): Promise<Seen>;
  /** Returns a copy for a snapshot, without the session's folders and without ids, times and ports. */
  mask<T>(value: T): T;
  /** Ends Pi, and returns what happened at its shutdown. */
  close(): Promise<Seen>;
}

export type Step = StepOptions & (
  | { when: string }
  | { call: string; with?: object }
  | { bash: string }
  | { run: string }
  | { do: Word }
  | { activate: string }
  | { fault: Word }
  | { cut: string }
  | { visit: string }
  | { keys: Many<string> }
  | { wait: Duration | Expect }
);

export type Word =
  | "new-session"
  | "reload"
  | "restart"
  | "compact"
  | "fork"
  | "tree"
  | "rewind"
  | "resume"
  | "switch-model"
  | "rename"
  | "extension-turn"
  | "send-image"
  | "login"
  | "hold-turn"
  | "pause-work"
  | "finish-work"
  | "abort"
  | "theme"
  | "narrow"
  | "widen";

export interface StepOptions {
  model?: Script;
  ui?: Answers;
  save?: Saves;
  expect?: string | (Expect & { exit?: number; error?: Outcome });
}

/** What happened in some steps. */
export interface Seen {
  /** The text of the result. */
  text: string;
  /** The system prompt that the model received. */
  system: string;
  /** The user-role messages that the model received. */
  user: string;
  /** All messages that the model received. */
  messages: { role: string; text: string; }[];
  /** The tools that the model was offered. */
  tools: { description: string; name: string; parameters: any; }[];
  /** The requests to the model, or their number. */
  requests: { body: any; model: string; system: string; user: string[]; }[];
  /** The requests that the package itself made to a model. */
  side: { body: any; model: string; system: string; user: string[]; }[];
  /** The tool calls that ran. Blocked ones count in a live scenario, or where `blocked` is named. */
  calls: { blocked: boolean; details: any; error: boolean; images: any; mocked: boolean; text: string; tool: string; updates: any; with: any; }[];
  /** The notices that were shown. */
  notify: { level: string; text: string; }[];
  /** The dialogs that were opened. */
  dialogs: { answer: any; kind: string; message: string; options: string[]; title: string; }[];
  /** The status texts that were set. */
  status: { cleared: boolean; key: string; text: string; }[];
  /** The widgets that were set. */
  widget: { cleared: boolean; key: string; text: string; }[];
  /** The entries that were added to the session. */
  entries: { data: any; type: string; }[];
  /** The custom messages that the package sent. */
  sent: { details: any; text: string; type: string; }[];
  /** What the package printed, through console or to stdout or stderr. */
  console: { level: string; text: string; }[];
  /** The text in the editor. */
  editor: string;
  /** The names of the tools that are active. */
  active: string[];
  /** The events of Pi's, and those sent through pi.events. */
  events: { data: any; type: string; }[];
  /** Standard output, in print mode and run steps. */
  stdout: string;
  /** Standard error, in print mode and run steps. */
  stderr: string;
  /** What the terminal shows, in tui mode. */
  screen: string;
  /** The calls that each stub program received. */
  bin: Record<string, { args: string[]; cwd: string; stdin: string; }[]>;
  /** The requests that each server received. */
  http: Record<string, { body: any; headers: any; host: string; json: any; method: string; path: string; query: any; }[]>;
}

export interface Called extends Seen, Pick<Seen["calls"][number], "details" | "error" | "blocked" | "updates" | "images"> {}

export interface Expect {
  /** The text of the result. */
  text?: Matcher;
  /** The system prompt that the model received. */
  system?: Matcher;
  /** The user-role messages that the model received. */
  user?: Matcher;
  /** All messages that the model received. */
  messages?: Count | Matcher<"role" | "text">;
  /** The tools that the model was offered. */
  tools?: Count | Matcher<"description" | "name" | "parameters">;
  /** The requests to the model, or their number. */
  requests?: Count | Matcher<"body" | "model" | "system" | "user">;
  /** The requests that the package itself made to a model. */
  side?: Count | Matcher<"body" | "model" | "system" | "user">;
  /** The tool calls that ran. Blocked ones count in a live scenario, or where `blocked` is named. */
  calls?: Count | Matcher<"blocked" | "details" | "error" | "images" | "mocked" | "text" | "tool" | "updates" | "with">;
  /** The notices that were shown. */
  notify?: Count | Matcher<"level" | "text">;
  /** The dialogs that were opened. */
  dialogs?: Count | Matcher<"answer" | "kind" | "message" | "options" | "title">;
  /** The status texts that were set. */
  status?: Matcher<"cleared" | "key" | "text">;
  /** The widgets that were set. */
  widget?: Matcher<"cleared" | "key" | "text">;
  /** The entries that were added to the session. */
  entries?: Count | Matcher<"data" | "type">;
  /** The custom messages that the package sent. */
  sent?: Count | Matcher<"details" | "text" | "type">;
  /** What the package printed, through console or to stdout or stderr. */
  console?: Count | Matcher<"level" | "text">;
  /** The text in the editor. */
  editor?: Matcher;
  /** The names of the tools that are active. */
  active?: Count | Matcher;
  /** The events of Pi's, and those sent through pi.events. */
  events?: Count | Matcher<"data" | "type">;
  /** Standard output, in print mode and run steps. */
  stdout?: Matcher;
  /** Standard error, in print mode and run steps. */
  stderr?: Matcher;
  /** What the terminal shows, in tui mode. */
  screen?: Matcher;
  /** Contents by path or glob, or a matcher on the project's paths. */
  files?: Matcher | Record<string, Matcher<"json"> | { exists: boolean }>;
  /** The calls that each stub program received. */
  bin?: Record<string, Count | Matcher<"args" | "cwd" | "stdin">>;
  /** The requests that each server received. */
  http?: Record<string, Count | Matcher<"body" | "headers" | "host" | "json" | "method" | "path" | "query">>;
}

export type Matcher<Field extends string = never> = string | number | boolean | RegExp | Matcher<Field>[] | (Operators<Field> & { [name in Field]?: unknown });

interface Operators<Field extends string> {
  equals?: unknown;
  contains?: Many<string | number | boolean>;
  matches?: string | RegExp;
  all?: Matcher<Field>;
  any?: Matcher<Field>;
  not?: Matcher<Field>;
  count?: Count;
  gt?: number | string;
  gte?: number | string;
  lt?: number | string;
  lte?: number | string;
}

/** A function at the end of a script is asked again for as long as it makes calls. */
export type Script = Replies<Reply, ModelRequest>;

export type Reply = string | (Omit<Call, "calls"> & { says?: string; thinks?: string; stream?: "whole" | "cut" | "stall"; calls?: string | (string | Call)[]; error?: ProviderError });

export interface Call {
  calls: string;
  with?: object;
  abort?: boolean;
  save?: Saves;
  expect?: string | { text?: Matcher; error?: Outcome; blocked?: boolean; reason?: Matcher; details?: unknown; mocked?: boolean; updates?: unknown; images?: unknown };
}

export interface ModelRequest extends Pick<Seen, "system" | "messages" | "tools"> {
  model: string;
}

export type Mock = string | { if?: object; text?: Many<string>; content?: Many<string | object>; details?: unknown; error?: boolean; isError?: boolean; real?: boolean };

export type BinReply = string | { if?: Matcher<keyof Seen["bin"][string][number]>; output?: unknown; stderr?: string; jsonl?: unknown[]; exit?: number; delay?: Duration; files?: Record<string, unknown> };

export type HttpReply = string | {
  if?: Matcher<keyof Seen["http"][string][number]>;
  status?: number;
  headers?: Record<string, string>;
  body?: unknown;
  json?: unknown;
  file?: string;
  events?: Many<string | { data: unknown; event?: string; id?: string; delay?: Duration }>;
  delay?: Duration;
  fail?: "refuse" | "hang" | "cut";
};

/** A function that returns nothing cancels the dialog. */
export type Answers = "cancel" | { confirm?: AnswersOf<boolean>; select?: AnswersOf<string | number>; input?: AnswersOf<string>; editor?: AnswersOf<string> };

type Answer<T> = T | "cancel" | { title?: Matcher; answer?: T; index?: number; cancel?: true };
type AnswersOf<T> = Replies<Answer<T>, Omit<Seen["dialogs"][number], "answer">, Answer<T> | undefined> | Record<string, Answer<T>>;

/** What a step rejects with. `file` and `line` are the package's, where the fault has a place. */
export interface PiError extends Error {
  name: "PiError";
  file?: string;
  line?: number;
  findings: Finding[];
  seen?: Seen;
}

/** The fields are those of the JSON report. */
export interface Finding {
  rule: string;
  message: string;
  fix: string;
  file?: string;
  line?: number;
  expected?: string;
  actual?: string;
  detail?: string;
}

type Many<T> = T | T[];
/** One reply or a queue of them, any of which a function may work out from what was received. */
type Replies<T, Received, Result = T> = Many<T | ((received: Received) => Result | Promise<Result>)>;
type Count = number | { min?: number; max?: number };
type Duration = `${number}${"ms" | "s" | "m"}`;
type Outcome = boolean | "thrown" | "invalid" | "unknown";
type ProviderError = number | string | { status?: number; message?: string };
type Saves = Record<string, string | { from?: string; matches?: string | RegExp }>;

export {};
