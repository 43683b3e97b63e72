// Tells apart the ways in which a tool call ends, and lets piverify mock or withhold one after the package's hooks have seen it.

import { ask, describe, emit, handlers } from "./channel.ts";
import type { Agent, Block, CallContext, Setup, Tool, ToolResult, Verdict } from "./types.ts";
import { firstSight, wrap } from "./wrap.ts";

interface Directive {
  withhold?: boolean;
  abort?: boolean;
  mock?: ToolResult & { isError?: boolean };
}

interface Call extends Directive {
  arguments: unknown;
  outcome?: "ran" | "thrown" | "blocked" | "hook-threw" | "withheld";
  reason?: string;
  error?: object;
}

const calls = new Map<string, Call>();

export function textOf(content: string | Block[] | undefined): string {
  if (!Array.isArray(content)) return typeof content === "string" ? content : "";
  return content.flatMap((block) => (block?.type === "text" ? [String(block.text)] : [])).join("\n");
}

export function watchTools(agent: Agent, setup: Setup): void {
  wrap(agent, "beforeToolCall", (proceed, _agent, context) => decide(proceed, context, setup));
  agent.subscribe(({ type, toolCallId: id, toolName: name, args, result, isError }, signal) => {
    if (type === "tool_execution_start") calls.set(id, { arguments: args });
    if (type !== "tool_execution_end") return;
    const call = calls.get(id);
    calls.delete(id);
    // Pi asks no hook about a call to an unknown tool, one with invalid arguments, or one in an aborted turn.
    const refusal = agent.state.tools.some((tool) => tool.name === name) ? "invalid" : "unknown";
    const outcome = call?.outcome ?? (signal?.aborted ? "aborted" : refusal);
    const ending = { outcome, mocked: Boolean(call?.mock), reason: call?.reason, error: call?.error, isError: Boolean(isError) };
    emit("call", { call: { id, name, arguments: call?.arguments, text: textOf(result?.content), details: result?.details, ...ending } });
  });
}

async function decide(runHooks: () => Promise<Verdict | undefined>, { toolCall, args, context }: CallContext, setup: Setup): Promise<Verdict | undefined> {
  const { id, name } = toolCall;
  const call = calls.get(id) ?? { arguments: args };
  calls.set(id, call);
  let verdict: Verdict | undefined;
  try {
    verdict = await runHooks();
  } catch (error) {
    Object.assign(call, { outcome: "hook-threw", error: describe(error) });
    emit("error", { event: "tool_call", ...describe(error) });
    throw error;
  }
  // A hook may have changed the arguments.
  call.arguments = args;
  if (verdict?.block) {
    Object.assign(call, { outcome: "blocked", reason: String(verdict.reason ?? "") });
    return verdict;
  }
  if (setup.intercept) Object.assign(call, await ask<Directive>("decide", { id, name, arguments: args }));
  const tool = context.tools?.find((candidate) => candidate.name === name);
  if (call.withhold || (call.mock && !tool)) {
    call.outcome = "withheld";
    return { block: true, reason: "piverify did not run this call" };
  }
  if (tool && firstSight(tool)) watchExecute(tool);
  call.outcome = "ran";
  return verdict;
}

function watchExecute(tool: Tool): void {
  wrap(tool, "execute", async (proceed, _tool, id) => {
    const call = calls.get(id);
    if (call?.mock) {
      // Older Pis know a failed tool only by its throwing.
      if (call.mock.isError) throw new Error(textOf(call.mock.content));
      return { content: [], details: {}, ...call.mock };
    }
    if (call?.abort) setImmediate(() => handlers.abort?.(undefined as never));
    try {
      return await proceed();
    } catch (error) {
      if (call) Object.assign(call, { outcome: "thrown", error: describe(error) });
      throw error;
    }
  });
}
