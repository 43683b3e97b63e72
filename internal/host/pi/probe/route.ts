// Sends the requests of a package's provider to a stand-in, and marks those of the main agent for the scripted model.

import { AsyncLocalStorage } from "node:async_hooks";
import { ask, emit } from "./channel.ts";
import { currentSession } from "./settle.ts";
import type { Model, ModelSession, Setup, StreamOptions } from "./types.ts";
import { wrap } from "./wrap.ts";

interface Route {
  provider: string;
  /** Takes the place of the provider's own address. */
  url?: string;
  /** Also takes whatever else its stream fetches, since many have their address in the code. */
  everything?: boolean;
}

let route: Route | undefined;
let scripted = "";
let given: unknown;
/** Is set within the provider's work on a request of the main agent. */
const mainRequest = new AsyncLocalStorage<true>();

export function modelSession(): ModelSession {
  return currentSession() as unknown as ModelSession;
}

export function modelsOf(provider: string): Model[] {
  const session = modelSession();
  return (session.modelRuntime?.getModels() ?? session.modelRegistry?.getAll() ?? []).filter((model) => model.provider === provider);
}

/** Returns what Pi last gave the provider for a request of the main agent. */
export function lastContext(): unknown {
  return given;
}

export function routeEverything(provider: string): void {
  route = { ...route, provider, everything: true };
}

/** Reports whether piverify has already been told of the request that is being made. */
export function isRouted(model: unknown): boolean {
  return route !== undefined && (model as Model | undefined)?.provider !== "piverify";
}

/** Must run before the package loads, which may keep its own reference to fetch. */
export function watchFetch({ model, modelUrl, live, scenario }: Setup): void {
  if (live || !(model || scenario?.baseUrl)) return;
  scripted = modelUrl;
  route = { provider: model.split("/", 1)[0] ?? "", url: scenario?.baseUrl };
  const original = fetch;
  wrap(globalThis, "fetch", (proceed, _self, input, init) => {
    const address = input instanceof Request ? input.url : String(input);
    const target = redirected(address);
    return target === address ? proceed() : original(input instanceof Request ? new Request(target, input) : target, init);
  });
}

function redirected(address: string): string {
  const { origin } = new URL(scripted);
  if (!address.startsWith(`${origin}/`) && route?.url && !address.startsWith(route.url) && currentSession()) {
    const bases = modelsOf(route.provider).map(({ baseUrl }) => baseUrl?.replace(/\/+$/, ""));
    const base = bases.find((base) => base && address.startsWith(`${base}/`));
    if (base) address = route.url.replace(/\/+$/, "") + address.slice(base.length);
    else if (route.everything && mainRequest.getStore()) address = address.replace(/^https?:\/\/[^/]+/, new URL(route.url).origin);
  }
  return mainRequest.getStore() ? marked(address) : address;
}

/** A mark in the address needs no help from the provider, unlike one in the payload. */
function marked(address: string): string {
  const { origin } = new URL(scripted);
  return address.startsWith(`${origin}/`) && !address.includes("/piverify-main/") ? address.replace(origin, `${origin}/piverify-main`) : address;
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
    given = context;
    await ask("request");
    // A hook may ask a model too.
    const outside: StreamOptions = { ...options, onPayload: (...args) => mainRequest.exit(onPayload, ...args) };
    return mainRequest.run(true, stream, { ...model, baseUrl: baseUrl && marked(baseUrl) }, context, outside);
  });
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
export async function ensureKey(provider: string): Promise<void> {
  const { modelRuntime, modelRegistry } = modelSession();
  const key = "piverify-placeholder";
  if (modelRuntime) {
    if (!(await modelRuntime.checkAuth(provider))) await modelRuntime.setRuntimeApiKey(provider, key);
  } else if (!modelsOf(provider).some((model) => modelRegistry?.hasConfiguredAuth(model))) {
    modelRegistry?.authStorage.setRuntimeApiKey(provider, key);
  }
}
