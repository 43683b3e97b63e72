// Checks what the code passes to Pi's functions, and lists the events that it subscribes to.

import * as ts from "typescript/ast";
import { type Signature, type Type, TypeFlags } from "typescript/sync";
import type { Code, File } from "./code.ts";
import type { Guards } from "./guards.ts";
import { eventsOwner, piRoot, type Result } from "./protocol.ts";
import { asAccess, bare, type Call, label, literalName, siteOf, wrapped } from "./syntax.ts";
import { declaredByPi, isClass, isUntyped } from "./types.ts";

/** How many variables and nested objects are followed from an argument. */
const maxDepth = 4;

export function checkCalls(file: File, code: Code, guards: Guards, result: Result): void {
  code.fetchTypes(file.calls.map((call) => call.expression));
  for (const call of file.calls) {
    const signatures = signaturesOf(call, code);
    const args: readonly ts.Expression[] = call.arguments ?? [];
    if (signatures.length === 0 || args.some(ts.isSpreadElement)) continue;
    const callee = bare(call.expression);
    const name = label(callee);
    const member = asAccess(callee)?.member ?? name;
    const event = code.eventOf(call);
    if (event !== undefined) {
      const counts = code.pi.events().has(event) && guards.of(call, event, true) === "none";
      if (counts) result.uses.push({ ...siteOf(args[0]), name: `${name}("${event}")`, owner: eventsOwner, member: event });
      continue;
    }
    const required = Math.min(...signatures.map((signature) => requiredArguments(signature, args.length, code)));
    if (args.length < required && guards.of(call, member, true) !== "guarded") {
      const site = siteOf(asAccess(callee)?.name ?? callee);
      result.mismatches.push({ ...site, kind: "arguments", name, owner: "", member, given: args.length, required });
    }
    args.forEach((argument, i) => {
      if (objectLiterals(argument, code, 0).length === 0) return;
      const expected = signatures.flatMap((signature) => (i < signature.parameters.length ? [signature.getTypeParameterAtPosition(i)] : []));
      checkOptions(argument, expected, { callee: name, code, guards, result }, 0);
    });
  }
}

/** Returns the signatures of a call's target, if Pi declares them. */
export function signaturesOf(call: Call, code: Code): readonly Signature[] {
  const [type, ...others] = code.pi.sides(code.declaredType(call.expression));
  if (!type?.isObjectType() || others.length > 0 || !declaredByPi(type.getSymbol())) return [];
  const constructs = ts.isNewExpression(call) || call.expression.kind === ts.SyntaxKind.SuperKeyword;
  const signatures = constructs ? type.getConstructSignatures() : type.getCallSignatures();
  return signatures.every((signature) => signature.declaration?.path.startsWith(piRoot)) ? signatures : [];
}

/** Returns how many arguments a signature needs, or `given` if that many will do. One that may be undefined is not needed. */
function requiredArguments(signature: Signature, given: number, code: Code): number {
  if (given >= signature.parameters.length) return given;
  const declaration = signature.declaration?.resolve() as ts.SignatureDeclaration | undefined;
  const parameters = Array.from(declaration?.parameters ?? []).filter((parameter) => literalName(parameter.name) !== "this");
  const mayBeAbsent = TypeFlags.Undefined | TypeFlags.Void | TypeFlags.TypeParameter;
  const last = parameters.findLastIndex((parameter) => {
    if (parameter.questionToken || parameter.dotDotDotToken || !parameter.type) return false;
    const type = code.declaredType(parameter);
    // A type from one of Pi's dependencies is unresolved, which the compiler also calls `any`.
    if (isUntyped(type)) return type.isErrorType();
    return !(type.isUnionType() ? type.getTypes() : [type]).some((side) => side.flags & mayBeAbsent);
  });
  return Math.max(given, last + 1);
}

interface OptionCheck {
  callee: string;
  code: Code;
  guards: Guards;
  result: Result;
}

function checkOptions(value: ts.Node, expected: readonly Type[], check: OptionCheck, depth: number): void {
  const { code, guards, result } = check;
  const { pi } = code;
  const sides = expected.flatMap(pi.sides).filter((side) => !(side.flags & TypeFlags.Primitive));
  const owners = sides.map((side) => pi.owner(side) || pi.owner(utilityArgument(side) ?? side));
  if (sides.length === 0 || owners.includes("") || sides.some(isClass) || sides.some(pi.isOpen)) return;
  const properties = objectLiterals(value, code, depth).flatMap((literal) => Array.from(literal.properties).filter((property) => !ts.isSpreadAssignment(property)));
  const passed = properties.map((property) => literalName(property.name));
  for (const property of properties) {
    const member = literalName(property.name);
    const declared = sides.flatMap((side) => pi.members(side).get(member) ?? []);
    if (declared.length > 0) {
      const inner = ts.isPropertyAssignment(property) ? property.initializer : undefined;
      if (inner && objectLiterals(inner, code, depth + 1).length > 0) checkOptions(inner, pi.checker.getTypeOfSymbol(declared), check, depth + 1);
    } else if (member && !isOffered(property, value, code) && guards.of(property, member, false) === "none" && guards.of(value, member, false) === "none") {
      const known = sides.flatMap((side) => [...pi.members(side).keys()]).filter((name) => !passed.includes(name));
      result.mismatches.push({ ...siteOf(property), kind: "option", name: member, owner: owners[0], member, callee: check.callee, known });
    }
  }
}

/** Reports whether an option is spread, on a condition, into an argument that is cast to `any`. That is how one call serves several Pis. */
function isOffered(property: ts.Node, argument: ts.Node, code: Code): boolean {
  const holder = wrapped(property.parent).parent;
  return (ts.isConditionalExpression(holder) || ts.isBinaryExpression(holder)) && isUntyped(code.declaredType(argument));
}

/** Returns the T of a type such as `Omit<T, "name">`. */
function utilityArgument(type: Type): Type | undefined {
  return ["Omit", "Pick", "Partial"].includes(type.getAliasSymbol()?.name ?? "") ? type.getAliasTypeArguments()[0] : undefined;
}

/** Returns the object literals that an expression is made of. */
export function objectLiterals(written: ts.Node, code: Code, depth: number): ts.ObjectLiteralExpression[] {
  const node = bare(written);
  const within = (inner: ts.Node) => objectLiterals(inner, code, depth + 1);
  if (depth > maxDepth) return [];
  if (ts.isObjectLiteralExpression(node)) return [node, ...node.properties.filter(ts.isSpreadAssignment).flatMap((spread) => within(spread.expression))];
  if (ts.isConditionalExpression(node)) return [...within(node.whenTrue), ...within(node.whenFalse)];
  if (ts.isBinaryExpression(node) && ts.isLogicalOperator(node.operatorToken.kind)) return within(node.right);
  if (!ts.isIdentifier(node)) return [];
  const variable = code.pi.ownDeclaration(node);
  if (!variable || !ts.isVariableDeclaration(variable) || !variable.initializer) return [];
  // An object that is used elsewhere too may have members for that other use.
  const uses = code.references(node.text).filter((other) => code.pi.ownDeclaration(other) === variable);
  return uses.length === 1 ? within(variable.initializer) : [];
}
