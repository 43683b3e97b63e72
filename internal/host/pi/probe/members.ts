// Lists the members that Pi's objects really have, which can be more than its declarations say.

import { current } from "./state.ts";
import type { ExtensionAPI, Importer, Json } from "./types.ts";

interface Runner {
  createContext(): Json;
  createCommandContext(): Json;
}

/** Returns the members by the name of each object's declared type. A class's own are under `typeof Name`. */
export async function listMembers(pi: ExtensionAPI, modules: string[], load: Importer): Promise<Record<string, string[]>> {
  const members: Record<string, string[]> = {};
  const add = (type: string, object: unknown) => {
    if (object) members[type] = [...new Set([...(members[type] ?? []), ...namesOf(object)])].sort();
  };
  for (const module of modules) {
    for (const [name, value] of Object.entries(await load(module))) {
      if (typeof value !== "function" || !/^[A-Z]/.test(name)) continue;
      add(name, (value as { prototype?: unknown }).prototype);
      add(`typeof ${name}`, value);
    }
  }
  add("ExtensionAPI", pi);
  const session = current.session as { agent: unknown; extensionRunner?: Partial<Runner> } | undefined;
  const context = session?.extensionRunner?.createContext?.();
  add("AgentSession", session);
  add("Agent", session?.agent);
  add("ExtensionContext", context);
  add("ExtensionToolContext", context);
  add("ExtensionCommandContext", session?.extensionRunner?.createCommandContext?.());
  add("ExtensionUIContext", context?.ui);
  add("ReadonlySessionManager", context?.sessionManager);
  add("ModelRegistry", context?.modelRegistry);
  return members;
}

function namesOf(object: unknown): string[] {
  if (!object || object === Object.prototype || object === Function.prototype) return [];
  return [...Object.getOwnPropertyNames(object), ...namesOf(Object.getPrototypeOf(object))];
}
