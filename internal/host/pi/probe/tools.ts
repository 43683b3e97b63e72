// Tells apart the ways in which a tool call ends, and lets piverify mock or withhold one after the package's hooks have seen it.

import { session as actions } from "./actions.ts";
import { describe } from "./cause.ts";
import { ask, emit, serialize } from "./channel.ts";
import type { AgentEvent, Block, CallContext, ResultContext, Session, Setup, Tool, ToolResult, Verdict } from "./types.ts";
import { firstSight, wrap } from "./wrap.ts";

interface Directive {
  withhold?: boolean;
  abort?: boolean;
  mock?: ToolResult & { isError?: boolean };
}

interface Call extends Directive {
  arguments: unknown;
  updates?: object[];
  outcome?: "ran" | "thrown" | "blocked" | "hook-threw" | "withheld";
  reason?: string;
}

const calls = new Map<string, Call>();
/** A tool may stream its whole output again with each update. */
const maxUpdates = 200;

export function textOf(content: string | Block[] | undefined): string {
  if (!Array.isArray(content)) return typeof content === "string" ? content : "";
  return content.flatMap((block) => (block?.type === "text" ? [String(block.text)] : [])).join("\n");
}

export function watchTools(session: Session, setup: Setup): void {
  const { agent } = session;
  wrap(agent, "beforeToolCall", (proceed, _agent, context) => decide(proceed, context, context.context.tools, setup));
  wrap(agent, "afterToolCall", (proceed, _agent, context) => failMock(proceed, context));
  agent.subscribe((event, signal) => follow(event, agent.state.tools, signal));
  if (!("_getCallableTools" in session)) return;
  // A call that a tool makes through ctx.executeTool has a parent, and passes the agent by.
  wrap(session, "_beforeToolCall", (proceed, _session, context, parent) => (parent ? decide(proceed, context, session._getCallableTools?.(), setup) : proceed()));
  wrap(session, "_afterToolCall", (proceed, _session, context, parent) => (parent ? failMock(proceed, context) : proceed()));
  session.subscribe((event) => event.parentToolCallId && follow(event, session._getCallableTools?.() ?? []));
}

function follow({ type, toolCallId: id, toolName: name, args, partialResult, result, isError }: AgentEvent, tools: Tool[], signal?: AbortSignal): void {
  if (type === "tool_execution_start") calls.set(id, { arguments: args, updates: [] });
  const call = calls.get(id);
  if (type === "tool_execution_update" && call?.updates && call.updates.length < maxUpdates) {
    // The tool may go on to change the details that it has just given.
    call.updates.push(JSON.parse(serialize({ text: textOf(partialResult?.content), details: partialResult?.details })) as object);
  }
  if (type !== "tool_execution_end") return;
  calls.delete(id);
  // Pi asks no hook about a call to an unknown tool, one with invalid arguments, or one in an aborted turn.
  const refusal = tools.some((tool) => tool.name === name) ? "invalid" : "unknown";
  const outcome = call?.outcome ?? (signal?.aborted ? "aborted" : refusal);
  const ending = { outcome, mocked: Boolean(call?.mock), reason: call?.reason, isError: Boolean(isError) };
  const images = Array.isArray(result?.content) ? result.content.filter((block) => block?.type === "image") : [];
  emit("call", { call: { id, name, arguments: call?.arguments, text: textOf(result?.content), details: result?.details, updates: call?.updates, images, ...ending } });
}

async function decide(runHooks: () => Promise<Verdict | undefined>, { toolCall, args }: CallContext, tools: Tool[] | undefined, setup: Setup): Promise<Verdict | undefined> {
  const { id, name } = toolCall;
  const call = calls.get(id) ?? { arguments: args };
  calls.set(id, call);
  let verdict: Verdict | undefined;
  try {
    verdict = await runHooks();
  } catch (error) {
    call.outcome = "hook-threw";
    emit("error", { ...describe(error), event: "tool_call", callId: id });
    throw error;
  }
  // A hook may have changed the arguments.
  call.arguments = args;
  if (verdict?.block) {
    Object.assign(call, { outcome: "blocked", reason: String(verdict.reason ?? "") });
    return verdict;
  }
  if (setup.intercept) Object.assign(call, await ask<Directive>("decide", { id, name, arguments: args }));
  const tool = tools?.find((candidate) => candidate.name === name);
  if (call.withhold || (call.mock && !tool)) {
    call.outcome = "withheld";
    return { block: true, reason: "piverify did not run this call" };
  }
  if (tool && firstSight(tool)) watchExecute(tool);
  call.outcome = "ran";
  return verdict;
}

/** Older Pis know a failed tool only by its throwing, which loses its details. So a mock returns, and is marked as failed here. */
async function failMock(runHooks: () => Promise<{ isError?: boolean } | undefined>, context: ResultContext): Promise<object | undefined> {
  if (!calls.get(context.toolCall.id)?.mock?.isError) return runHooks();
  context.isError = true;
  const changes = await runHooks();
  return { ...changes, isError: changes?.isError ?? true };
}

function watchExecute(tool: Tool): void {
  wrap(tool, "execute", async (proceed, _tool, id) => {
    const call = calls.get(id);
    if (call?.abort) setImmediate(() => void actions().abort());
    if (call?.mock) return { content: [], details: {}, ...call.mock };
    try {
      return await proceed();
    } catch (error) {
      if (call) call.outcome = "thrown";
      emit("error", { ...describe(error), event: `tools:${tool.name}`, callId: id, arguments: serialize(Object(call?.arguments) as object) });
      throw error;
    }
  });
}
