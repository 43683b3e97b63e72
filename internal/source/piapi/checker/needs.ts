// Finds the options that a call leaves out and the nulls that it passes, where Pi cannot do without a value.

import * as ts from "typescript/ast";
import { type Signature, type Symbol, type Type, TypeFlags } from "typescript/sync";
import { objectLiterals, signaturesOf } from "./calls.ts";
import type { Code, File } from "./code.ts";
import type { Guards } from "./guards.ts";
import type { Mismatch, Result } from "./protocol.ts";
import { asAccess, bare, type Call, label, linesOf, literalName, siteOf } from "./syntax.ts";
import { isClass, isOptional, isUntyped } from "./types.ts";

/**
 * The functions of `pi` and `ctx.ui` only hand on what they get, so their code does not show what Pi relies on. These are the
 * paths into their arguments at which a missing value or null does harm. The declarations decide whether a Pi allows for it.
 * What Pi refuses or the tour meets as soon as it is registered, such as a tool without `execute`, is left to the run.
 */
const reliedOn: Record<string, string[] | undefined> = {
  setStatus: ["text"],
  setWidget: ["content"],
  select: ["options"],
  setEditorText: ["text"],
  setSessionName: ["name"],
  sendUserMessage: ["content"],
  sendMessage: ["message.content"],
  registerShortcut: ["options.handler"],
  registerProvider: ["id", "input", "cost", "contextWindow"].map((member) => `config.models.${member}`),
};

export function checkNeeds(file: File, code: Code, guards: Guards, result: Result): void {
  for (const call of file.calls) {
    const signatures = signaturesOf(call, code);
    if (signatures.length > 0 && !call.arguments?.some(ts.isSpreadElement)) result.mismatches.push(...unmetNeeds(call, signatures, code, guards));
  }
}

function unmetNeeds(call: Call, signatures: readonly Signature[], code: Code, guards: Guards): Mismatch[] {
  const callee = bare(call.expression);
  const access = asAccess(callee);
  const name = label(callee);
  const onHost = access && /^Extension(API|UIContext)$/.test(code.pi.owner(code.typeOf(access.receiver)));
  const args = Array.from<ts.Node>(call.arguments ?? []);
  const fitting = signatures.filter((signature) => signature.parameters.length >= args.length);
  const fn = fitting[0]?.declaration?.resolve();
  if (!fn) return [];
  const found: Mismatch[] = [];

  const report = (kind: "null" | "required", node: ts.Node, path: string[]) => {
    const member = path[path.length - 1];
    const harms = onHost
      ? reliedOn[access.member]?.includes(path.join("."))
      : path.length <= 2 && code.implementation.reliesOn(fn, member, kind === "null" ? "null" : "undefined");
    // Pi keeps these values and fails later, out of the reach of a `try`.
    const throwsNow = !["setStatus", "registerProvider", "registerShortcut"].includes(access?.member ?? "");
    if (harms && guards.of(call, member, throwsNow) !== "guarded") {
      found.push({ ...siteOf(node), kind, name, owner: "", member, lines: linesOf(call), word: kind === "null" ? "null" : undefined });
    }
  };

  const visit = (value: ts.Node, types: Type[], path: string[]) => {
    if (path.length > 3 || types.some((type) => isUntyped(type))) return;
    const literal = nullIn(value);
    if (literal && !types.some(takesNull)) report("null", literal, path);
    const sides = types.flatMap(code.pi.sides).filter((side) => !(side.flags & TypeFlags.Primitive));
    const list = bare(value);
    if (ts.isArrayLiteralExpression(list)) {
      const items = sides.flatMap((side) => side.getNumberIndexType() ?? []);
      for (const item of list.elements) if (!nullIn(item)) visit(item, items, path);
    }
    // An object that stands in for one of Pi's classes has only what it needs.
    const areOptions = sides.length > 0 && !sides.some((side) => isClass(side) || side.getNumberIndexType());
    for (const object of areOptions ? objectLiterals(value, code, 0).filter(isWhole) : []) {
      const given = new Map(object.properties.map((property) => [literalName((property as { name?: ts.Node }).name), property]));
      // A form that lacks a member may be the one that is meant, unless it needs a `type` that the object does not have.
      const forms = sides.filter((side) => sides.length === 1 || given.has("type") || !isRequired(code.pi.members(side).get("type")));
      for (const member of new Set(forms.flatMap((side) => [...code.pi.members(side).keys()]))) {
        const symbols = forms.map((side) => code.pi.members(side).get(member));
        const property = given.get(member);
        if (property && ts.isPropertyAssignment(property) && mayFail(property.initializer)) {
          visit(property.initializer, code.pi.checker.getTypeOfSymbol(symbols.flatMap((symbol) => symbol ?? [])), [...path, member]);
        } else if (!property && !given.has("") && symbols.every(isRequired)) {
          report("required", object, [...path, member]);
        }
      }
    }
  };

  args.forEach((argument, i) => {
    if (mayFail(argument)) visit(argument, fitting.map((signature) => signature.getTypeParameterAtPosition(i)), [fitting[0].getParameters()[i].name]);
  });
  return found;

  function mayFail(value: ts.Node): boolean {
    return nullIn(value) !== undefined || ts.isArrayLiteralExpression(bare(value)) || objectLiterals(value, code, 0).length > 0;
  }
}

function isRequired(symbol: Symbol | undefined): boolean {
  return symbol !== undefined && !isOptional(symbol);
}

function takesNull(type: Type): boolean {
  return (type.isUnionType() ? type.getTypes() : [type]).some((side) => side.flags & (TypeFlags.Null | TypeFlags.Instantiable));
}

/** Reports whether an object is passed as it is written, and is not spread into another. */
function isWhole(object: ts.ObjectLiteralExpression, _index: number, all: ts.ObjectLiteralExpression[]): boolean {
  return object === all[0] || !all.some((other) => other.properties.some(ts.isSpreadAssignment));
}

/** Returns a `null` that an expression can have as its value. */
function nullIn(written: ts.Node): ts.Node | undefined {
  const node = bare(written);
  if (ts.isConditionalExpression(node)) return nullIn(node.whenTrue) ?? nullIn(node.whenFalse);
  if (ts.isBinaryExpression(node) && /^(\?\?|\|\|)$/.test(node.operatorToken.getText())) return nullIn(node.right);
  return node.kind === ts.SyntaxKind.NullKeyword ? node : undefined;
}
