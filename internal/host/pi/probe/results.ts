// Compares what a tool returns, and what the package saves in the session, with what Pi can use.

import { isRecord, kindOf, tellBreach } from "./breach.ts";
import { describe, type Source } from "./cause.ts";
import { serialize } from "./channel.ts";
import { inPackage, loadedExtensions, packageSite, real } from "./state.ts";
import type { Importer, Json, Message, Session, ToolDefinition } from "./types.ts";
import { wrap } from "./wrap.ts";

interface Validator {
  Errors(schema: unknown, value: unknown): Iterable<{ instancePath?: string; message: string }>;
}

/** Twice what Pi's own tools keep, which leaves room for a tool that cuts by characters or adds a notice. */
const maxBytes = 100 << 10;

/** Returns what is wrong with a result's content, or "". */
export function flawOfContent(content: unknown): string {
  if (!Array.isArray(content)) return content === undefined ? "no content" : `content that is ${kindOf(content)}`;
  for (const block of content as unknown[]) {
    if (!isRecord(block)) return `a block that is ${kindOf(block)}`;
    if (block.type === "text" && typeof block.text !== "string") return `a block whose text is ${kindOf(block.text)}`;
    if (block.type === "image" && (typeof block.data !== "string" || typeof block.mimeType !== "string")) return "an image with no data or no mimeType";
    if (block.type !== "text" && block.type !== "image") return "a block that is neither text nor an image";
  }
  return "";
}

const toolSources = new Map<string, Source>();

export async function checkResult(result: unknown, tool: ToolDefinition, source: Source, load: Importer): Promise<void> {
  const flaw = isRecord(result) ? flawOfContent(result.content) : kindOf(result);
  if (flaw || !isRecord(result)) return tellBreach("bad result", source, flaw);
  toolSources.set(tool.name, source);
  const bytes = (result.content as Json[]).reduce((sum, { text }) => sum + (typeof text === "string" ? Buffer.byteLength(text) : 0), 0);
  if (bytes > maxBytes) tellBreach("long result", source, String(bytes));
  try {
    JSON.stringify(structuredClone(result.details));
    if (tool.renderResult || followsTree()) checkSurvives(result.details, "details", source);
  } catch (error) {
    tellBreach("bad details", source, describe(error).message);
  }
  if (!tool.outputSchema || result.isError) return;
  const { Value } = (await load("typebox/value")) as { Value: Validator };
  const [first] = result.structuredContent === undefined ? [{ message: "is missing" }] : Value.Errors(tool.outputSchema, result.structuredContent);
  if (first) tellBreach("bad output", source, `structuredContent${("instancePath" in first && first.instancePath) || ""} ${first.message}`);
}

/** JSON keeps nothing of a Map or a Set. */
function checkSurvives(data: unknown, name: string, source: Source): void {
  let lost = "";
  JSON.stringify(data, (key, value: unknown) => {
    if ((value instanceof Map || value instanceof Set) && value.size > 0) lost ||= `a ${value instanceof Map ? "Map" : "Set"} as ${key || name}`;
    return value;
  });
  if (lost) tellBreach("not json", source, lost);
}

function followsTree(): boolean {
  return loadedExtensions().some(({ path, handlers }) => inPackage(real(path)) && handlers.has("session_tree"));
}

/** The last few things that the package has saved. Pi keeps the objects themselves, and gives them back after /tree. */
let saved: { data: unknown; text: string; source: Source }[] = [];
const maxSaved = 20;

export function watchSaving({ sessionManager }: Session): void {
  const keep = (data: unknown, source: Source): void => {
    if (followsTree()) saved = [...saved.slice(1 - maxSaved), { data, text: serialize({ data }), source }];
  };
  wrap(sessionManager, "appendMessage", (proceed, _manager, message) => {
    const { toolName = "", details } = message as Message;
    const source = toolSources.get(toolName);
    if (source) keep(details, source);
    return proceed();
  });
  wrap(sessionManager, "appendCustomEntry", (proceed, _manager, _type, data) => {
    const [id, site] = [proceed(), packageSite("anywhere")];
    try {
      if (site) checkSurvives(data, "the data", { site });
    } catch {
      // Pi meets the same error when it writes the session.
    }
    if (site) keep(data, { site });
    return id;
  });
}

export function checkSaved(): void {
  const changed = saved.find(({ data, text }) => serialize({ data }) !== text);
  if (!changed) return;
  saved = [];
  tellBreach("changed later", changed.source);
}
