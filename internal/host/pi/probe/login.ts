// Logs in to the package's providers as /login does. Their requests get a made-up token.

import { isRecord, kindOf, tellBreach } from "./breach.ts";
import { describe, type Source } from "./cause.ts";
import { emit } from "./channel.ts";
import { isLoopback } from "./route.ts";
import { oauthProviders } from "./snapshot.ts";
import { current } from "./state.ts";
import type { Json, ModelSession, OAuth } from "./types.ts";

const madeUp = "piverify-placeholder";
const address = "https://piverify.invalid/";

/** What OAuth's endpoints for tokens and for device codes answer, in one. */
const reply = {
  ...{ access_token: madeUp, refresh_token: madeUp, token_type: "Bearer", expires_in: 3600 },
  ...{ device_code: madeUp, user_code: madeUp, verification_uri: address, verification_uri_complete: address, interval: 1 },
};

let answered = false;

export async function logIn(): Promise<void> {
  const original = fetch;
  globalThis.fetch = (input, init) => {
    if (isLoopback(input instanceof Request ? input.url : String(input))) return original(input, init);
    answered = true;
    return Promise.resolve(Response.json(reply));
  };
  for (const { name, path, oauth } of oauthProviders()) {
    const source = { event: `login:${name}`, path };
    answered = false;
    await tryLogin(name, oauth, source).catch((error: unknown) => emit("error", { ...describe(error), ...source, afterMadeUp: answered }));
  }
  globalThis.fetch = original;
}

async function tryLogin(name: string, oauth: OAuth, source: Source): Promise<void> {
  const missing = (["login", "refreshToken", "getApiKey"] as const).find((callback) => typeof oauth[callback] !== "function");
  if (missing) return tellBreach("bad login", source, `it has no ${missing}()`);
  const credentials = await loginOfPi(name);
  if (!isRecord(credentials)) return tellBreach("bad login", source, `login() returns ${kindOf(credentials)}`);
  const key = oauth.getApiKey(credentials);
  if (typeof key !== "string" && typeof credentials.access === "string") return tellBreach("bad login", source, `getApiKey() returns ${kindOf(key)}`);
  if (credentials.expires === undefined) return tellBreach("never refreshed", source, "login");
  const refreshed = await oauth.refreshToken(credentials, new AbortController().signal);
  if (!isRecord(refreshed) || refreshed.expires === undefined) tellBreach("never refreshed", source, "refreshToken");
}

/** Pi's own way gives the provider just the callbacks that this Pi has. */
async function loginOfPi(name: string): Promise<unknown> {
  const { modelRuntime, modelRegistry } = current.session as unknown as ModelSession;
  const prompt = ({ options }: { options?: Json[] } = {}): Promise<unknown> => Promise.resolve(options?.[0]?.id ?? madeUp);
  const [notify, signal] = [(): void => undefined, new AbortController().signal];
  if (modelRuntime) return modelRuntime.login(name, "oauth", { prompt, notify, signal });
  await modelRegistry?.authStorage.login(name, { onAuth: notify, onProgress: notify, onPrompt: prompt, onManualCodeInput: prompt, onSelect: prompt, signal });
  return modelRegistry?.authStorage.get(name);
}
