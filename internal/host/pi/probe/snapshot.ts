// The inventory, read from the loader that Pi itself is using.

import { recall } from "./cause.ts";
import { emit, handlers } from "./channel.ts";
import { watchEntryPoints } from "./entrypoints.ts";
import { failureOf, mcpServers, serversStarted, toolsOf } from "./mcp.ts";
import { current, inPackage, real } from "./state.ts";
import type { Diagnostic, Extension, Extensions, Host, Importer, Loader, OAuth, ProviderConfig, Resource, Setup, ToolDefinition } from "./types.ts";
import { firstSight, wrap } from "./wrap.ts";

/** Each name, and the path of the extension that registered it. */
const providers = new Map<string, string>();
const virtualModels = new Map<string, string>();
const logins = new Map<string, OAuth | undefined>();

/** Returns the package's providers that have OAuth callbacks. */
export function oauthProviders(): { name: string; path: string; oauth: OAuth }[] {
  return [...logins].flatMap(([name, oauth]) => {
    const path = real(providers.get(name));
    return typeof oauth === "object" && inPackage(path) ? [{ name, path, oauth }] : [];
  });
}

/** Reports whether this is Pi's own loader, rather than one that a package made for a subagent. */
export function isMainLoader(loader: Loader): boolean {
  loader.getExtensions();
  return loader === current.loader;
}

export function watchLoaders(host: Host, setup: Setup, load: Importer): void {
  wrap(host.DefaultResourceLoader.prototype, "getExtensions", (proceed, loader) => {
    const result = proceed();
    if (result.extensions.some((extension) => extension.path === setup.entry)) {
      Object.assign(current, { loader, runtime: result.runtime });
      noteProviders(result);
      for (const extension of result.extensions) watchEntryPoints(extension, setup, load);
    }
    return result;
  });
  handlers.snapshot = async () => {
    await serversStarted();
    return current.loader && { ...snapshot(current.loader), resolved: await resolved(current.loader) };
  };
  handlers.loadErrors = () => current.loader && loadErrors(current.loader);
  // After a fatal load, this is the only account of it.
  process.on("exit", () => current.loader && emit("snapshot", snapshot(current.loader)));
}

function noteProvider(name: string, config: ProviderConfig | undefined, path: string): void {
  providers.set(name, path);
  logins.set(name, config?.oauth ?? logins.get(name));
}

function noteProviders({ runtime }: Extensions): void {
  for (const { name, config, extensionPath } of runtime.pendingProviderRegistrations ?? []) noteProvider(name, config, extensionPath);
  for (const { provider, extensionPath } of runtime.pendingNativeProviderRegistrations ?? []) providers.set(provider.id, extensionPath);
  for (const { definition, extensionPath } of runtime.pendingVirtualModelRegistrations ?? []) virtualModels.set(`${definition.provider}/${definition.id}`, extensionPath);
}

/** Catches the providers that are registered after loading. */
export function watchRegistrations(): void {
  const result = current.loader?.getExtensions();
  if (!result) return;
  if (firstSight(result.runtime)) {
    wrap(result.runtime, "registerProvider", (proceed, _runtime, name, config, path) => {
      if (path) noteProvider(name, config, path);
      return proceed();
    });
    if ("registerNativeProvider" in result.runtime) {
      wrap(result.runtime, "registerNativeProvider", (proceed, _runtime, { id }, path) => {
        if (path) providers.set(id, path);
        return proceed();
      });
    }
    if ("registerVirtualModel" in result.runtime) {
      wrap(result.runtime, "registerVirtualModel", (proceed, _runtime, { provider, id }, path) => {
        if (path) virtualModels.set(`${provider}/${id}`, path);
        return proceed();
      });
    }
  }
}

function loadErrors(loader: Loader): object[] {
  return loader.getExtensions().errors.map(({ path, error }) => ({ ...recall(error), path: real(path) }));
}

function snapshot(loader: Loader): object {
  const { extensions, warnings = [] } = loader.getExtensions();
  const [skills, prompts, themes] = [loader.getSkills(), loader.getPrompts(), loader.getThemes()];
  return {
    extensions: extensions.map(describeExtension),
    errors: loadErrors(loader),
    skills: skills.skills.map(describeResource),
    prompts: prompts.prompts.map(describeResource),
    themes: themes.themes.map(describeResource),
    diagnostics: [
      ...warnings.map(({ path, warning, message }) => describeDiagnostic("extensions", { type: "warning", path, message: warning ?? message ?? "" })),
      ...skills.diagnostics.map((d) => describeDiagnostic("skills", d)),
      ...prompts.diagnostics.map((d) => describeDiagnostic("prompts", d)),
      ...themes.diagnostics.map((d) => describeDiagnostic("themes", d)),
    ],
  };
}

/** A package can register any value as a name. */
function names(map: Map<string, unknown> | undefined): string[] {
  return [...(map?.keys() ?? [])].map(String);
}

function describeExtension(extension: Extension): object {
  const own = (owners: Map<string, string>): string[] => [...owners].filter(([, path]) => path === extension.path).map(([name]) => String(name));
  return {
    path: real(extension.resolvedPath ?? extension.path),
    tools: [...extension.tools].map(([name, { definition }]) => describeTool(name, definition)),
    commands: names(extension.commands),
    flags: names(extension.flags),
    shortcuts: names(extension.shortcuts),
    hooks: names(extension.handlers),
    providers: own(providers),
    virtualModels: own(virtualModels),
    renderers: [
      ...names(extension.messageRenderers).map((type) => `${type} message`),
      ...names(extension.entryRenderers).map((type) => `${type} entry`),
      ...(extension.markdownTransformer ? ["markdown transformer"] : []),
      ...(extension.toolRenderers?.length ? ["tool renderer"] : []),
    ],
    mcpServers: mcpServers()
      .filter(({ extensionPath }) => extensionPath === extension.path)
      .map((server) => ({ name: server.name, failure: failureOf(server), tools: toolsOf(server).map((tool) => describeTool(tool.name, tool)) })),
  };
}

function describeTool(name: unknown, { description, parameters }: ToolDefinition): object {
  return { name: String(name), description: String(description ?? ""), parameters };
}

function describeResource({ name, filePath, sourcePath }: Resource): object {
  return { name: String(name ?? ""), path: real(filePath ?? sourcePath) };
}

function describeDiagnostic(kind: string, { type, message, path, collision }: Diagnostic): object {
  return { kind, type, message, path: real(path), name: collision && String(collision.name) };
}

/** The files that Pi found from the manifest, before it tried to load them. */
async function resolved(loader: Loader): Promise<object[]> {
  const found = (await loader.packageManager?.resolve()) ?? {};
  return ["extensions", "skills", "prompts", "themes"].flatMap((kind) =>
    ((found[kind] ?? []) as { path: string; enabled: boolean }[]).map(({ path, enabled }) => ({ kind, path: real(path), enabled })),
  );
}
