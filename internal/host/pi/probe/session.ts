// Follows the main session, through new sessions and reloads.

import { setImmediate as nextTurn, setTimeout as delay } from "node:timers/promises";
import { bindActions } from "./actions.ts";
import { attribute, recall, remember } from "./cause.ts";
import { ask, emit } from "./channel.ts";
import { stopWatchingLoadErrors } from "./errors.ts";
import { holdRequest, releaseHold } from "./hold.ts";
import { watchSaving } from "./results.ts";
import { here, tellEntryPoint } from "./running.ts";
import { track } from "./settle.ts";
import { isMainLoader, watchRegistrations } from "./snapshot.ts";
import { current, real } from "./state.ts";
import { checkAnswer, checkModel, isRouted, routeStream } from "./route.ts";
import { setUpSession } from "./scenario.ts";
import { textOf, watchTools } from "./tools.ts";
import { takeGate } from "./steps.ts";
import type { Bindings, Host, Message, Session, Setup } from "./types.ts";
import { watchUI } from "./ui.ts";
import { tellReply } from "./user.ts";
import { reportState, watchSessionState } from "./watch.ts";
import { firstSight, wrap } from "./wrap.ts";

export function watchSessions(host: Host, setup: Setup, watchCaught?: () => void): void {
  const { prototype } = host.AgentSession;
  wrap(prototype, "bindExtensions", (proceed, session, bindings) => {
    // A package may run sessions of its own.
    if (!bindings.commandContextActions || !isMainLoader(session.resourceLoader)) return proceed();
    stopWatchingLoadErrors();
    current.session = session;
    watchCaught?.();
    watchBindings(bindings);
    watchRegistrations();
    if (firstSight(session)) watchSession(session, setup);
    emit("bound");
    return track(proceed().then(() => checkModel(setup)).then(reportState));
  });
  for (const name of ["prompt", "sendUserMessage", "sendCustomMessage", "compact", "reload", "executeBash"] as const) {
    wrap(prototype, name, (proceed, session) => {
      if (session !== current.session) return proceed();
      watchRegistrations();
      return track(proceed());
    });
  }
  // Pi refuses a message later, when the stack has lost the line that sent it.
  wrap(prototype, "sendUserMessage", (proceed) => {
    const { site } = here();
    return proceed().catch((error: unknown) => {
      attribute(error, { site });
      remember(error);
      throw error;
    });
  });
  wrap(prototype, "prompt", (proceed, _session, text, options) => {
    const gate = (options as { source?: string } | undefined)?.source === "extension" ? undefined : takeGate();
    return gate ? gate.then(() => current.session?.prompt(text)) : proceed();
  });
}

function watchBindings(bindings: Bindings): void {
  if (bindings.uiContext && firstSight(bindings.uiContext)) watchUI(bindings.uiContext);
  const onError = bindings.onError?.bind(bindings);
  bindings.onError = (fault) => {
    emit("error", { ...recall(String(fault.error), fault.stack), path: real(fault.extensionPath), event: fault.event });
    onError?.(fault);
  };
  bindActions(bindings);
}

function watchSession(session: Session, setup: Setup): void {
  setUpSession(session, setup.scenario);
  routeStream();
  watchTools(session, setup);
  watchSessionState(session);
  if (setup.scenario) watchSaving(session);
  // An abort that comes before the request ends the turn as any other failure does.
  let aborted = false;
  wrap(session.agent, "abort", (proceed) => {
    aborted = true;
    proceed();
    releaseHold();
  });
  wrap(session.agent, "prompt", (proceed) => {
    aborted = false;
    return proceed();
  });
  session.subscribe(({ type, message, willRetry }) => {
    // The oldest Pis go on after a compaction from a timer of 100 ms, which they set just after this event.
    if (type === "compaction_end" && session._agentEventQueue && (willRetry || session.agent.hasQueuedMessages())) void track(nextTurn().then(() => delay(101)));
    if (type === "message_end" && message && message.role !== "toolResult") emit("message", describeMessage(message, aborted));
    if (type === "message_end" && message) tellReply(message);
    if (type === "message_end" && message?.role === "assistant") checkAnswer(message);
    if (type === "message_end" && message && "provider" in message && !message.errorMessage) tellEntryPoint("", "providers", String(message.provider), true);
  });
  wrap(session, "recordBashResult", (proceed, _session, command, { output, exitCode }) => {
    emit("bash", { key: command, text: output, exitCode });
    return proceed();
  });
  wrap(session.sessionManager, "appendCustomEntry", (proceed, _manager, key, data) => {
    emit("entry", { key: String(key), data });
    return proceed();
  });
  wrap(session.agent, "onPayload", async (proceed, _agent, original, model) => {
    const payload = (await proceed()) ?? original;
    await holdRequest();
    // Waiting for the answer puts the results of earlier calls before this request.
    if (!isRouted(model)) await ask("request", setup.live ? { data: payload } : {});
    return setup.live ? payload : { ...(payload as object), piverify_main: true };
  });
}

function describeMessage({ role, content, customType, details, errorMessage, stopReason, usage }: Message, aborted: boolean): object {
  return {
    role,
    key: customType && String(customType),
    text: textOf(content),
    data: details,
    failure: errorMessage,
    aborted: errorMessage ? aborted || stopReason === "aborted" : undefined,
    usage: usage && {
      inputTokens: usage.input + (usage.cacheRead ?? 0) + (usage.cacheWrite ?? 0),
      outputTokens: usage.output,
      cost: usage.cost?.total,
    },
  };
}
