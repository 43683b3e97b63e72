// Tells of the breaches of Pi's duties that throw nothing. evidence/breach.go has their codes.

import type { Source } from "./cause.ts";
import { emit } from "./channel.ts";
import type { Json } from "./types.ts";

export function tellBreach(code: string, source: Source, value = "", detail = ""): void {
  emit("breach", { code, value, message: `${code}\n${detail}`, ...source });
}

export function isRecord(value: unknown): value is Json {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Names a value's kind, as in "a string". */
export function kindOf(value: unknown): string {
  if (value === undefined || value === null) return String(value);
  if (Array.isArray(value)) return "a list";
  return isRecord(value) ? "an object" : `a ${typeof value}`;
}
