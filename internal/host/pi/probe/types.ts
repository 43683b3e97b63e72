// The parts of Pi that the probe touches. Most are internal, so each is checked before use.

import type { Scenario } from "./scenario.ts";

export type Fn = (this: never, ...args: never[]) => unknown;
export type Json = Record<string, unknown>;

/** Imports a module as an extension would. */
export type Importer = (specifier: string) => Promise<object>;

export interface Sourced {
  name: string;
  description?: string;
  sourceInfo?: { path?: string };
}

export interface ExtensionAPI {
  on(event: string, handler: (event: { reason?: string }) => unknown): void;
  getAllTools(): (Sourced & { parameters?: unknown })[];
  getCommands(): (Sourced & { source: string })[];
}

export interface ToolDefinition {
  name: string;
  description?: string;
  parameters?: unknown;
  outputSchema?: unknown;
  exposure?: string;
  namespace?: { aliases?: string[] };
  renderCall?: Fn;
  renderResult?: Fn;
}

export type ToolRenderers = Pick<ToolDefinition, "renderCall" | "renderResult">;
export type ToolRendererResolver = (tool: string, next: () => ToolRenderers | undefined) => ToolRenderers | undefined;

export interface Command {
  description?: string;
  handler: (args: string, ctx: unknown) => unknown;
  getArgumentCompletions?: (prefix: string) => unknown;
  /** The handler's code, which the probe keeps before it wraps the handler. */
  source?: string;
}

export interface Extension {
  path: string;
  resolvedPath?: string;
  handlers: Map<string, unknown[]>;
  tools: Map<string, { definition: ToolDefinition }>;
  commands: Map<string, Command>;
  flags: Map<string, unknown>;
  shortcuts: Map<string, { handler(context: unknown): unknown }>;
  /** Older Pis lack some of these. */
  messageRenderers?: Map<string, unknown>;
  entryRenderers?: Map<string, unknown>;
  markdownTransformer?: { transformer: unknown };
  toolRenderers?: ToolRendererResolver[];
}

export interface McpServer {
  name: string;
  extensionPath: string;
  config: { command?: string; args?: string[]; enabled?: boolean };
}

interface VirtualModel {
  provider: string;
  id: string;
}

export interface OAuth {
  login: unknown;
  refreshToken(credentials: Json, signal: AbortSignal): Promise<unknown>;
  getApiKey(credentials: Json): unknown;
}

export interface ProviderConfig {
  oauth?: OAuth;
}

export interface ExtensionRuntime {
  mcpServers?: { list(): McpServer[] };
  pendingVirtualModelRegistrations?: { definition: VirtualModel; extensionPath: string }[];
  registerVirtualModel?(definition: VirtualModel, extensionPath?: string): void;
  registerNativeProvider?(provider: { id: string }, extensionPath?: string): void;
  pendingProviderRegistrations?: { name: string; config?: ProviderConfig; extensionPath: string }[];
  pendingNativeProviderRegistrations?: { provider: { id: string }; extensionPath: string }[];
  registerProvider(name: string, config?: ProviderConfig, extensionPath?: string): void;
}

export interface Extensions {
  extensions: Extension[];
  errors: { path: string; error: string }[];
  warnings?: { path: string; warning?: string; message?: string }[];
  runtime: ExtensionRuntime;
}

export interface Diagnostic {
  type: string;
  message: string;
  path?: string;
  collision?: { name: string };
}

export interface Resource {
  name?: string;
  filePath?: string;
  sourcePath?: string;
}

export interface Loader {
  eventBus?: { emit(channel: string, data: unknown): void };
  getExtensions(): Extensions;
  getSkills(): { skills: Resource[]; diagnostics: Diagnostic[] };
  getPrompts(): { prompts: Resource[]; diagnostics: Diagnostic[] };
  getThemes(): { themes: Resource[]; diagnostics: Diagnostic[] };
  packageManager?: { resolve(): Promise<Record<string, unknown>> };
}

export interface Block {
  type: string;
  id?: string;
  text?: string;
}

export interface ToolResult {
  content?: Block[];
  details?: unknown;
}

export interface Tool {
  name: string;
  execute(id: string, ...rest: unknown[]): unknown;
}

export interface CallContext {
  toolCall: { id: string; name: string };
  args: unknown;
  context: { tools?: Tool[] };
}

export interface Verdict {
  block?: boolean;
  reason?: string;
}

export interface Message {
  role: string;
  content?: string | Block[];
  customType?: string;
  toolName?: string;
  toolCallId?: string;
  details?: unknown;
  errorMessage?: string;
  stopReason?: string;
  usage?: { input: number; output: number; cacheRead?: number; cacheWrite?: number; cost?: { total: number } };
}

export interface ResultContext {
  toolCall: { id: string };
  isError: boolean;
}

export interface AgentEvent {
  parentToolCallId?: string;
  partialResult?: ToolResult;
  willRetry?: boolean;
  type: string;
  toolCallId: string;
  toolName: string;
  args?: unknown;
  result?: ToolResult;
  isError?: boolean;
  message?: Message;
}

export interface Agent {
  state: { isStreaming: boolean; tools: Tool[] };
  beforeToolCall(call: CallContext, signal?: AbortSignal): Promise<Verdict | undefined>;
  afterToolCall(call: ResultContext): Promise<{ isError?: boolean } | undefined>;
  abort(): void;
  prompt(...args: unknown[]): Promise<unknown>;
  hasQueuedMessages(): boolean;
  onPayload(payload: unknown, model: unknown): Promise<unknown>;
  subscribe(listener: (event: AgentEvent, signal?: AbortSignal) => void): unknown;
  waitForIdle(): Promise<void>;
}

export interface HandlerError {
  extensionPath: string;
  event: string;
  error: string;
  stack?: string;
}

export interface UI {
  confirm(title: string, message?: string): Promise<unknown>;
  select(title: string, options: unknown[]): Promise<unknown>;
  input(title: string, placeholder?: string): Promise<unknown>;
  editor(title: string, prefill?: string): Promise<unknown>;
  custom(...args: unknown[]): Promise<unknown>;
  notify(message: unknown, level?: string): void;
  setStatus(key: string, text?: unknown): void;
  setWidget(key: string, content?: unknown): void;
  setEditorText(text: unknown): void;
  pasteToEditor(text: unknown): void;
  onTerminalInput?(listener: (data: string) => unknown): unknown;
  theme: { name?: string };
  setTheme(name: string): unknown;
}

export interface Bindings {
  uiContext?: UI;
  commandContextActions?: {
    reload(): Promise<void>;
    fork(entry: string): Promise<unknown>;
    navigateTree(entry: string, options: Json): Promise<unknown>;
    switchSession(file: string): Promise<unknown>;
  };
  onError?(error: HandlerError): void;
}

export interface Session {
  agent: Agent;
  resourceLoader: Loader;
  sessionManager: {
    appendCustomEntry(type: string, data?: unknown): unknown;
    appendMessage(message: unknown): unknown;
    getSessionFile(): string | undefined;
    getSessionDir(): string;
  };
  _isRetryableError?(message: Message): boolean;
  _agentEventQueue?: Promise<void>;
  _getCallableTools?(): Tool[];
  _beforeToolCall?(call: CallContext, parent?: string): Promise<Verdict | undefined>;
  _afterToolCall?(call: ResultContext, parent?: string): Promise<{ isError?: boolean } | undefined>;
  getActiveToolNames(): string[];
  setActiveToolsByName(names: string[]): void;
  bindExtensions(bindings: Bindings): Promise<void>;
  subscribe(listener: (event: AgentEvent) => void): () => void;
  waitForIdle?(): Promise<void>;
  prompt(...args: unknown[]): Promise<unknown>;
  sendUserMessage(...args: unknown[]): Promise<unknown>;
  sendCustomMessage(...args: unknown[]): Promise<unknown>;
  compact(...args: unknown[]): Promise<unknown>;
  reload(...args: unknown[]): Promise<unknown>;
  executeBash(...args: unknown[]): Promise<unknown>;
  recordBashResult(command: string, result: { output?: string; exitCode?: number }): unknown;
}

export interface Model {
  provider: string;
  id: string;
  api: string;
  baseUrl?: string;
  input?: string[];
}

export interface StreamOptions {
  onPayload?: (payload: unknown, model: unknown) => unknown;
  onResponse?: (response: unknown, model: unknown) => unknown;
}

type Stream = (model: Model, context: Json, options?: StreamOptions) => unknown;

/** Newer Pis have a model runtime, and older ones a registry. */
export interface ModelSession {
  agent: { streamFn?: Stream; streamFunction?: Stream };
  modelRuntime?: {
    getModels(): Model[];
    login(provider: string, type: "oauth", interaction: Json): Promise<unknown>;
    checkAuth(provider: string): Promise<unknown>;
    setRuntimeApiKey(provider: string, key: string): Promise<unknown>;
  };
  modelRegistry?: {
    getAll(): Model[];
    hasConfiguredAuth(model: Model): boolean;
    authStorage: { setRuntimeApiKey(provider: string, key: string): void; login(provider: string, callbacks: Json): Promise<void>; get(provider: string): unknown };
  };
  setModel(model: Model): Promise<unknown>;
}

export interface Screen {
  renderRequested?: boolean;
  terminal?: { stdinBuffer?: { buffer?: string } };
}

export type Keybindings = Record<string, string | string[] | undefined>;

export interface ShortcutRunner {
  getShortcuts(bindings: Keybindings): Map<string, unknown>;
}

export interface InteractiveMode {
  keybindings: { getEffectiveConfig(): Keybindings };
  ui: Screen;
  renderer?: Screen;
  editor: { setText(text: string): void; getText(): string };
  defaultEditor: { onSubmit: (text: string) => unknown };
  init(): Promise<void>;
  createExtensionUIContext(): UI;
  setupExtensionShortcuts(runner: ShortcutRunner): void;
  getUserInput(): Promise<string>;
  handleBashCommand(...args: unknown[]): Promise<unknown>;
  handleReloadCommand(...args: unknown[]): Promise<unknown>;
  handleClearCommand(...args: unknown[]): Promise<unknown>;
  handleFatalRuntimeError(prefix: string, error: unknown): Promise<never>;
  shutdown(): Promise<void>;
  setupEditorSubmitHandler(): void;
  handleCtrlZ(): void;
}

export interface Host {
  DefaultResourceLoader: { prototype: Loader };
  AgentSession: { prototype: Session };
  InteractiveMode: { prototype: InteractiveMode };
}

/** What piverify tells the probe when it starts Pi. */
export interface Setup {
  port: number;
  token: string;
  /** On Windows, the file for the probe's records, and whether it carries the terminal's keys and drawings. */
  spool?: string;
  relay: boolean;
  mode: "rpc" | "print" | "tui";
  /** The probe's own entry, by which the main session is known. */
  entry: string;
  /** The real folder of the package. */
  package: string;
  /** In print mode, wait with the prompt until piverify says so. */
  hold: boolean;
  /** A person is at the terminal. */
  user: boolean;
  /** Ask before each tool runs. */
  intercept: boolean;
  /** The model is a real one: report its requests, and leave them as they are. */
  live: boolean;
  /** The model that Pi was started with, as PROVIDER/MODEL, if it is not the scripted one. */
  model: string;
  modelUrl: string;
  scenario: Scenario | null;
  /** The events that this Pi lets extensions hook, if the scenario wants every event. */
  events: string[] | null;
  /** The keys that this Pi reads of a hook's result, for each event of which that is known. */
  results: Record<string, string[] | undefined>;
}
