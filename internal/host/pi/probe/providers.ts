// Selects a model that the package has registered, so that the tour can play a turn through it.

import { handlers } from "./channel.ts";
import { ensureKey, lastContext, modelSession, modelsOf, routeEverything } from "./route.ts";
import type { Importer } from "./types.ts";

let selected = false;

/** Reports whether the tour is to keep the model that is selected. */
export function keepsModel(): boolean {
  return selected;
}

export function watchProviders(load: Importer): void {
  // The name is a provider's, or PROVIDER/MODEL.
  handlers.useModel = async (name: string) => {
    const provider = name.split("/", 1)[0] ?? "";
    const model = modelsOf(provider).find(({ id }) => name === provider || name === `${provider}/${id}`);
    if (!model) throw new Error("it has no model until it is set up or online");
    await ensureKey(provider);
    routeEverything(provider);
    await modelSession().setModel(model);
    selected = true;
    const { getApiProvider } = (await load("@mariozechner/pi-ai")) as { getApiProvider?: (api: string) => unknown };
    return { model: `${provider}/${model.id}`, api: model.api, unknownToOthers: getApiProvider !== undefined && !getApiProvider(model.api) };
  };
  handlers.models = (providers: string[]) => providers.flatMap(modelsOf).map(({ provider, id }) => `${provider}/${id}`);
  handlers.lastContext = () => JSON.stringify(lastContext() ?? null);
}
