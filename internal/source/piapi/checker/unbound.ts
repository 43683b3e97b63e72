// Finds the methods of Pi's objects that are called without their object, and need it.

import * as ts from "typescript/ast";
import type { Type } from "typescript/sync";
import { parametersOf } from "./annotate.ts";
import type { Code, File } from "./code.ts";
import type { Guards } from "./guards.ts";
import { usesOf } from "./outcome.ts";
import type { Result } from "./protocol.ts";
import { type Access, asAccess, bare, isCall, label, linesOf, siteOf, wrapped } from "./syntax.ts";
import { declaredByPi, isClass } from "./types.ts";

/** The built-in functions that call a function with no object, or with one of their own. */
const callsLater = /^(set(Timeout|Interval|Immediate)|queueMicrotask|nextTick|then|catch|finally|on|once|addEventListener)$/;
/** These take the object as a second argument. */
const callsForEach = /^(map|flatMap|forEach|filter|find|some|every)$/;

export function checkUnbound(file: File, code: Code, guards: Guards, result: Result): void {
  for (const access of file.accesses) {
    const { node, member } = access;
    const type = code.typeOf(access.receiver);
    const owner = code.pi.owner(type);
    if (!owner || isCallee(node) || !code.pi.isMethod(type, member)) continue;
    const call = callWithoutObject(access, code);
    const word = call && memberOfThis(type, member, code);
    if (!call || !word) continue;
    // A `try` does not make the call work, but the author may not mind that it fails.
    const caught = guards.of(call, member, true) !== guards.of(call, member, false);
    const lines = call.getSourceFile() === file.source ? linesOf(call) : undefined;
    result.mismatches.push({ ...siteOf(access.name), kind: "unbound", name: label(node), owner, member, throws: true, caught, lines, word });
  }
}

function isCallee(node: ts.Node): boolean {
  const value = wrapped(node);
  return ts.isCallExpression(value.parent) && value.parent.expression === value;
}

/** Returns the place where a method that has been taken from its object is called, or is handed to what will call it. */
function callWithoutObject({ node }: Access, code: Code): ts.Node | undefined {
  const holder = ts.isBindingElement(node) ? node : wrapped(node).parent;
  const values = ts.isBindingElement(holder) || ts.isVariableDeclaration(holder) ? usesOf(holder, code) : [node];
  return values.map((value) => (isCallee(value) ? value : callByReceiver(wrapped(value), code))).find(Boolean);
}

function callByReceiver(value: ts.Node, code: Code): ts.Node | undefined {
  const { parent } = value;
  if (ts.isPropertyAssignment(parent) || ts.isShorthandPropertyAssignment(parent)) {
    // Pi calls what it finds among its options. The package's own object may only keep the method, to put it back later.
    const expected = ts.isObjectLiteralExpression(parent.parent) ? code.pi.checker.getContextualType(parent.parent) : undefined;
    return expected && code.pi.owner(expected) ? value : undefined;
  }
  if (!isCall(parent) || !parent.arguments) return undefined;
  const callee = asAccess(bare(parent.expression))?.member ?? label(parent.expression);
  const parameter = parametersOf(code.pi.checker.getResolvedSignature(parent))[Array.from<ts.Node>(parent.arguments).indexOf(value)];
  if (parameter) return usesOf(parameter, code).find(isCallee);
  const isPis = declaredByPi(code.declaredType(parent.expression).getSymbol());
  return isPis || callsLater.test(callee) || (callsForEach.test(callee) && parent.arguments.length === 1) ? value : undefined;
}

/** Returns what a method takes from `this`, or "". Behind an interface, each of Pi's classes that implement it must need `this`. */
function memberOfThis(type: Type, member: string, code: Code): string {
  const { pi } = code;
  const methodOf = (owner: Type) => pi.members(owner).get(member)?.declarations[0]?.resolve();
  const declared = methodOf(pi.sides(type)[0]);
  const methods = declared && ts.isMethodDeclaration(declared) ? [declared] : pi.subtypesWith(type, member).filter(isClass).map(methodOf);
  const words = methods.map((method) => (method && ts.isMethodDeclaration(method) ? code.implementation.memberOfThis(method) : ""));
  return words.includes("") ? "" : (words[0] ?? "");
}
