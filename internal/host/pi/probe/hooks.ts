// Compares what a hook returns with what Pi reads.

import { isRecord, kindOf, tellBreach } from "./breach.ts";
import type { Source } from "./cause.ts";
import { flawOfContent } from "./results.ts";
import type { Block, Json, Message, Setup } from "./types.ts";

type Check = (result: unknown) => void;

/** Is called before a hook runs, since it may change its event. Returns the check of its result. */
export function hookCheck(name: string, event: Json, source: Source, declared: Setup["results"]): Check {
  const unpairedBefore = Array.isArray(event.messages) && name.startsWith("context") ? unpaired(event.messages) : undefined;
  return (result) => {
    const unread = unreadPart(name, event, result, declared);
    const fields = isRecord(result) ? result : {};
    if (unread) tellBreach("unread result", source, unread, `Of this hook's result Pi reads: ${[...new Set(declared[name])].join(", ") || "nothing"}.`);
    if (name === "before_provider_request" && result !== undefined && !Object.keys(fields).some((key) => key in Object(event.payload))) {
      tellBreach("bad payload", source, isRecord(result) ? `{${Object.keys(result).join(", ")}}` : kindOf(result));
    }
    if (name === "input" && fields.action === "transform" && typeof fields.text !== "string") tellBreach("lost prompt", source);
    if (name === "tool_result" && fields.content !== undefined && fields.content !== event.content && flawOfContent(fields.content)) {
      if (!flawOfContent(event.content)) tellBreach("bad result", source, flawOfContent(fields.content));
    }
    if (name === "session_before_compact" && isRecord(fields.compaction) && !fields.cancel) checkKept(fields.compaction.firstKeptEntryId, event, source);
    const messages = fields.messages ?? event.messages;
    if (!unpairedBefore || !Array.isArray(messages)) return;
    const broken = [...unpaired(messages)].filter(([id]) => !unpairedBefore.has(id)).map(([, code]) => code);
    if (broken.length > 0) tellBreach(broken.includes("lone result") ? "lone result" : "lone call", source);
  };
}

/** Returns the part of a result that was meant to have an effect and has none, or "". */
function unreadPart(name: string, event: Json, result: unknown, declared: Setup["results"]): string {
  const keys = declared[name];
  if (!keys || !result) return "";
  // An arrow function returns a number, a promise or a timer by accident, and a text or a list on purpose.
  if (!isRecord(result)) return keys.length > 0 && (typeof result === "string" || (Array.isArray(result) && result.length > 0)) ? kindOf(result) : "";
  const given = Object.keys(result).filter((key) => result[key] && result[key] !== event[key]);
  if (name === "input" && given.length > 0 && !["continue", "transform", "handled"].includes(String(result.action))) {
    return typeof result.action === "string" ? `action: "${result.action}"` : (given[0] ?? "");
  }
  // Beside a key that this Pi reads, one that it has never heard of may be for a newer Pi.
  const hasEffect = keys.length === 0 || Object.keys(result).some((key) => key !== "reason" && keys.includes(key));
  const known = Object.values(declared).flat();
  return given.find((key) => !keys.includes(key) && (!hasEffect || known.includes(key))) ?? "";
}

/** Returns the ids of the calls that have no result and the results that have no call. */
function unpaired(messages: unknown[]): Map<unknown, string> {
  const lone = new Map<unknown, string>();
  for (const { role, content, toolCallId } of messages.filter(isRecord) as unknown as Message[]) {
    if (role === "toolResult" && !lone.delete(toolCallId)) lone.set(toolCallId, "lone result");
    const blocks: (Block | undefined)[] = role === "assistant" && Array.isArray(content) ? content : [];
    for (const block of blocks) if (block?.type === "toolCall") lone.set(block.id, "lone call");
  }
  return lone;
}

/** An empty text or null is how a package says that it keeps nothing. */
function checkKept(id: unknown, { branchEntries }: Json, source: Source): void {
  if (id === null || id === "" || !Array.isArray(branchEntries) || (branchEntries as Json[]).some((entry) => entry.id === id)) return;
  tellBreach("bad kept entry", source, typeof id === "string" ? id : "");
}
