// Sends the requests of a package's provider to a stand-in, and marks those of the main agent for the scripted model.

import { AsyncLocalStorage } from "node:async_hooks";
import { tellBreach } from "./breach.ts";
import { ask, emit, handlers } from "./channel.ts";
import { current } from "./state.ts";
import type { Importer, Message, Model, ModelSession, Setup, StreamOptions } from "./types.ts";
import { wrap } from "./wrap.ts";

interface Route {
  provider: string;
  /** Takes the place of the provider's own address. */
  url?: string;
}

let route: Route | undefined;
let scripted = "";
let load: Importer;
/** What a provider has done of one request of the main agent. */
interface Exchange {
  provider: string;
  /** The callbacks that Pi gave it, and that it has not called. */
  uncalled: Set<string>;
  /** The status of the last response that it fetched from the scripted model. */
  status?: number;
}

/** Is set within the provider's work on a request of the main agent. */
const mainRequest = new AsyncLocalStorage<Exchange>();
let lastExchange: Exchange | undefined;

function modelSession(): ModelSession {
  return current.session as unknown as ModelSession;
}

function modelsOf(provider: string): Model[] {
  const session = modelSession();
  return (session.modelRuntime?.getModels() ?? session.modelRegistry?.getAll() ?? []).filter((model) => model.provider === provider);
}

/** Reports whether piverify has already been told of the request that is being made. */
export function isRouted(model: unknown): boolean {
  return route !== undefined && (model as Model | undefined)?.provider !== "piverify";
}

/** Must run before the package loads, which may keep its own reference to fetch. */
export function watchFetch({ model, modelUrl, live, scenario }: Setup, importer: Importer): void {
  handlers.models = (providers: string[]) => providers.flatMap(modelsOf).map(({ provider, id }) => `${provider}/${id}`);
  if (live || !(model || scenario?.baseUrl)) return;
  [scripted, load] = [modelUrl, importer];
  route = { provider: model.split("/", 1)[0] ?? "", url: scenario?.baseUrl };
  const original = fetch;
  wrap(globalThis, "fetch", (proceed, _self, input, init) => {
    const address = input instanceof Request ? input.url : String(input);
    const target = redirected(address);
    const exchange = target.includes("/piverify-main/") ? mainRequest.getStore() : undefined;
    const response = target === address ? proceed() : original(input instanceof Request ? new Request(target, input) : target, init);
    return exchange ? response.then((answer) => ((exchange.status = answer.status), answer)) : response;
  });
}

function redirected(address: string): string {
  const { origin } = new URL(scripted);
  if (!address.startsWith(`${origin}/`) && route?.url && !address.startsWith(route.url) && current.session) {
    const bases = modelsOf(route.provider).map(({ baseUrl }) => baseUrl?.replace(/\/+$/, ""));
    const base = bases.find((base) => base && address.startsWith(`${base}/`));
    if (base) address = route.url.replace(/\/+$/, "") + address.slice(base.length);
    // Many providers have their address in the code.
    else if (mainRequest.getStore() && !isLoopback(address)) address = address.replace(/^https?:\/\/[^/]+/, new URL(route.url).origin);
  }
  return mainRequest.getStore() ? marked(address) : address;
}

/** A mark in the address needs no help from the provider, unlike one in the payload. */
function marked(address: string): string {
  const { origin } = new URL(scripted);
  return address.startsWith(`${origin}/`) && !address.includes("/piverify-main/") ? address.replace(origin, `${origin}/piverify-main`) : address;
}

async function tellContext({ api, input }: Model, context: unknown): Promise<void> {
  const { getApiProvider } = (await load("@mariozechner/pi-ai")) as { getApiProvider?: (api: string) => unknown };
  emit("context", { key: getApiProvider && !getApiProvider(api) ? api : "", text: String(input), data: context });
}

export function isLoopback(address: string): boolean {
  return /^\w+:\/\/(localhost|127\.[\d.]+|\[::1\])(:|\/|$)/.test(address);
}

export function routeStream(): void {
  const { agent } = modelSession();
  const name = agent.streamFunction ? "streamFunction" : "streamFn";
  const stream = agent[name];
  if (!route || !stream) return;
  wrap(agent, name, async (proceed, _agent, model, context, options) => {
    if (!isRouted(model)) return proceed();
    const baseUrl = route?.url ?? model.baseUrl;
    const onPayload = options?.onPayload;
    // Compaction uses the same function, without the agent's hooks.
    if (!onPayload) return stream({ ...model, baseUrl }, context, options);
    await tellContext(model, context);
    await ask("request");
    const outside: StreamOptions = { ...options };
    const exchange = (lastExchange = { provider: model.provider, uncalled: new Set<string>() });
    for (const name of ["onPayload", "onResponse"] as const) {
      const callback = options[name];
      if (!callback) continue;
      exchange.uncalled.add(name);
      // A hook may ask a model too.
      outside[name] = (...args) => (exchange.uncalled.delete(name), mainRequest.exit(callback, ...args));
    }
    return mainRequest.run(exchange, stream, { ...model, baseUrl: baseUrl && marked(baseUrl) }, context, outside);
  });
}

/** Is called with each message of the model's. */
export function checkAnswer(message: Message): void {
  const { provider, uncalled, status } = lastExchange ?? {};
  const source = { event: `stream:${String(provider)}` };
  lastExchange = undefined;
  if (status === 429 && current.session?._isRetryableError?.(message) === false) tellBreach("not retried", source, message.errorMessage);
  if (status === 200 && !message.errorMessage && uncalled?.size) tellBreach("skipped hooks", source, [...uncalled].join(" or "));
}

/** For a model that it does not know, Pi takes one with a similar name, or makes one up. */
export async function checkModel({ model, live, scenario }: Setup): Promise<void> {
  if (!model || live) return;
  const provider = model.split("/", 1)[0] ?? "";
  const known = modelsOf(provider).map(({ id }) => `${provider}/${id}`);
  // A level of thinking may follow the name.
  if (!known.includes(model) && !known.includes(model.replace(/:\w+$/, ""))) emit("noModel", { key: model, text: known.join(", ") });
  else if (scenario?.baseUrl) await ensureKey(provider);
}

/** Gives a provider that has no key a made-up one, without which Pi sends it nothing. */
async function ensureKey(provider: string): Promise<void> {
  const { modelRuntime, modelRegistry } = modelSession();
  const key = "piverify-placeholder";
  if (modelRuntime) {
    if (!(await modelRuntime.checkAuth(provider))) await modelRuntime.setRuntimeApiKey(provider, key);
  } else if (!modelsOf(provider).some((model) => modelRegistry?.hasConfiguredAuth(model))) {
    modelRegistry?.authStorage.setRuntimeApiKey(provider, key);
  }
}
