// The probe: an extension that loads before the package and tells piverify what Pi does with it.
// It registers no tool, command or flag, so the package sees the Pi that users have.

import { watchActions } from "./actions.ts";
import { offerAnyJSON } from "./any_json.ts";
import { prepareCaught } from "./caught.ts";
import { describe, watchConstructors } from "./cause.ts";
import { emit, handlers, open } from "./channel.ts";
import { disposePlugins, offerMounting, startPlugins } from "./cordis.ts";
import { measureCoverage } from "./coverage.ts";
import { watchDrawing } from "./drawing.ts";
import { watchEarlyActions } from "./early.ts";
import { watchCrashes, watchHandles, watchLoadErrors } from "./errors.ts";
import { watchPublicly } from "./fallback.ts";
import { listExports } from "./exports.ts";
import { checkFlags, watchEarlyFlags } from "./flags.ts";
import { redirectHosts } from "./hosts.ts";
import { watchKeys } from "./keys.ts";
import { watchLasting } from "./lasting.ts";
import { watchServerProcesses } from "./mcp.ts";
import { listMembers } from "./members.ts";
import { watchAsking } from "./asked.ts";
import { watchPrinters } from "./printers.ts";
import { relayTerminal } from "./relay.ts";
import { watchFetch } from "./route.ts";
import { watchCompiler } from "./scripts.ts";
import { watchSessions } from "./session.ts";
import { watchLoaders } from "./snapshot.ts";
import { setUpProcess } from "./scenario.ts";
import { current } from "./state.ts";
import { holdPrintMode } from "./steps.ts";
import { watchTerminal } from "./terminal.ts";
import type { ExtensionAPI, Host, Importer, Setup } from "./types.ts";
import { watchShortcuts } from "./ui.ts";
import { watchUser } from "./user.ts";
import { watchWebServers } from "./visit.ts";
import { hookEvents, reportState, watchScenario } from "./watch.ts";
import { watchWork } from "./work.ts";
import { watchWrites } from "./writes.ts";

type Attach = (pi: ExtensionAPI) => void;

// Pi may load this file again for each session and reload. The first load's state serves them all.
const shared = globalThis as Record<symbol, Attach | undefined>;
const key = Symbol.for("piverify.probe");

export async function probe(pi: ExtensionAPI, load: Importer): Promise<void> {
  const setup = process.env.PIVERIFY_PROBE;
  // A child pi that is given our arguments must not report too.
  delete process.env.PIVERIFY_PROBE;
  if (setup) shared[key] = await start(JSON.parse(setup) as Setup, load);
  shared[key]?.(pi);
}

async function start(setup: Setup, load: Importer): Promise<Attach> {
  await open(setup);
  if (setup.relay) relayTerminal();
  current.packageDir = setup.package;
  watchConstructors();
  watchCrashes();
  handlers.exports = (candidates: string[]) => listExports(candidates, load);
  handlers.bun = () => process.versions.bun;
  setUpProcess(setup.scenario);
  watchFetch(setup, load);
  if (setup.mode === "print") watchHandles();
  if (setup.hold) holdPrintMode();
  if (setup.scenario) {
    watchWork();
    watchScenario(setup.events);
    if (setup.mode === "tui") {
      watchLasting();
      watchPrinters();
    }
    watchAsking();
    watchWebServers();
    if (setup.scenario.anyJSON) offerAnyJSON();
    redirectHosts();
    watchWrites();
    watchEarlyFlags();
  }
  watchActions(setup.scenario?.earlier);
  watchServerProcesses();
  offerMounting();
  let broken = "";
  try {
    const host = (await load("@mariozechner/pi-coding-agent")) as Host; // every Pi maps this name to itself
    watchLoaders(host, setup, load);
    watchEarlyActions(host);
    watchSessions(host, setup, setup.scenario ? await prepareCaught() : undefined);
    if (setup.mode === "tui") {
      watchTerminal(host);
      watchShortcuts(host);
      await watchDrawing(load);
      await watchKeys(load);
      if (setup.user) await watchUser(host, load);
    }
    watchLoadErrors();
  } catch (error) {
    broken = describe(error).message;
  }
  watchCompiler();
  await measureCoverage();
  emit("hello", { broken });
  return (pi) => {
    handlers.members = (modules: string[]) => listMembers(pi, modules, load);
    watchPublicly(pi, broken !== "");
    hookEvents(pi);
    current.loading = true;
    pi.on("session_start", () => ((current.loading = false), startPlugins()));
    pi.on("session_shutdown", async (event) => {
      await disposePlugins();
      reportState();
      checkFlags();
      if (event.reason === "quit") emit("finished");
    });
  };
}
