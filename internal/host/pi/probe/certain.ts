// Tells an error that no input could have caused or prevented.

import { codeOf } from "./scripts.ts";
import { callerInPackage } from "./state.ts";

const prototypes: Record<string, object> = { "new Set": Set.prototype, "new Map": Map.prototype, "[": Array.prototype, "{": Object.prototype };

/** Reports whether a stack begins where the code uses a member that one of its constants can never have. */
export function usesMemberNeverThere(stack: string): boolean {
  const at = callerInPackage(stack.split("\n").find((line) => /^\s+at /.test(line)));
  const code = at && codeOf(at.file);
  if (!at || !code) return false;
  const line = code.split("\n")[at.line - 1] ?? "";
  const upToMember = line.slice(0, at.column - 1) + (/^\w*/.exec(line.slice(at.column - 1))?.[0] ?? "");
  const [, name, member] = /(?<![\w$.])(\w+)\.(\w+)(?:\.\w+)?$/.exec(upToMember.slice(-200)) ?? [];
  const [, made, rest = ""] = (name && new RegExp(`\\bconst ${name} = (new Set|new Map|\\[|\\{)([^;]*);`).exec(code)) || [];
  if (!made || member in prototypes[made]) return false;
  // Named in any other way than before a dot, the constant may be another one, or be changed elsewhere.
  const isNamedOnce = code.split(new RegExp(`(?<![\\w$.])${name}\\b(?!\\.)`)).length === 2;
  const mayGetMember = new RegExp(`\\.\\.\\.|\\]:|\\bthis\\b|\\b${member}\\b`).test(rest) || new RegExp(`\\.${member}\\s*(\\|\\||\\?\\?)?=[^=]`).test(code);
  return isNamedOnce && !mayGetMember;
}
