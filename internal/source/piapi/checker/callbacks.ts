// Finds the functions that Pi calls, and whose parameters are not those that Pi passes.

import * as ts from "typescript/ast";
import { type Signature, type Symbol, type Type, TypeFlags } from "typescript/sync";
import { callbacks, parametersOf } from "./annotate.ts";
import { signaturesOf } from "./calls.ts";
import type { Code, File } from "./code.ts";
import type { Guards } from "./guards.ts";
import { outcomes, usesOf } from "./outcome.ts";
import { type Mismatch, piRoot } from "./protocol.ts";
import { asAccess, bare, isCall, label, linesOf, literalName, siteOf, wrapped } from "./syntax.ts";
import { isUntyped } from "./types.ts";

/** The parameters of a tool's `execute` before Pi 0.51.0. */
const oldOrder = ["toolCallId", "params", "onUpdate", "ctx", "signal"];

/** A Demand is a member that the code takes from a parameter, or with no member a call of it. */
interface Demand {
  node: ts.Node;
  member?: string;
}

export class Callbacks {
  readonly mismatches: Mismatch[] = [];
  /** The uses of the parameters of those functions. What they lack has this one cause. */
  readonly explained = new Set<ts.Node>();
  private readonly seen = new Set<ts.Node>();
  private readonly code: Code;
  private readonly guards: Guards;

  constructor(code: Code, guards: Guards) {
    this.code = code;
    this.guards = guards;
  }

  check({ calls, nodes }: File): void {
    const { code } = this;
    code.fetchTypes(calls.map((call) => call.expression));
    for (const call of calls) {
      const event = code.eventOf(call);
      const isFor = (signature: Signature) => event === undefined || declaredTypeText(signature.getParameters()[0]) === `"${event}"`;
      const signatures = signaturesOf(call, code).filter(isFor);
      if (signatures.length === 0 || call.arguments?.some(ts.isSpreadElement)) continue;
      call.arguments?.forEach((argument, i) => {
        if (ts.isStringLiteralLikeNode(argument)) return;
        const expected = signatures.flatMap((signature) => (i < signature.parameters.length ? [signature.getTypeParameterAtPosition(i)] : []));
        for (const type of expected) this.checkValue(bare(argument), type, label(call.expression));
      });
    }
    // A tool that is built elsewhere reaches Pi under Pi's own type, which hides its function.
    for (const node of nodes.filter(ts.isObjectLiteralExpression).filter((literal) => propertyOf(literal, "execute"))) {
      const expected = code.pi.checker.getContextualType(node);
      if (expected && code.pi.owner(expected) === "ToolDefinition") this.checkValue(node, expected, "");
    }
  }

  private checkValue(value: ts.Node, expected: Type, callee: string): void {
    for (const [actual, wanted, option] of callbacks(value, expected, this.code)) {
      const [signature, ...others] = this.code.pi.sides(wanted).flatMap((side) => side.getCallSignatures());
      const parameters = parametersOf(actual);
      const fn = parameters[0]?.parent;
      if (!fn || this.seen.has(fn) || others.length > 0 || !signature?.declaration?.path.startsWith(piRoot) || signature.hasRestParameter) continue;
      this.seen.add(fn);
      this.checkFunction(parameters, signature.getParameters(), option || `the function given to ${callee}`);
    }
  }

  private checkFunction(parameters: readonly ts.ParameterDeclaration[], passed: readonly Symbol[], name: string): void {
    const known = passed.map((symbol) => symbol.name);
    const written = parameters.map((parameter) => literalName(parameter.name).replace(/^_+/, ""));
    const uses = parameters.map((parameter) => usesOf(parameter, this.code));
    // A function that asks what it was given serves several orders.
    if (uses.flat().some((use) => asksForKind(use) && !isFunctionTest(use))) return;
    const inOldOrder = (i: number) => i > 1 && written[i] === oldOrder[i] && written[i] !== known[i];
    const old = name === "execute" && written[2] !== "signal" && written.some((_, i) => inOldOrder(i));
    const faults = parameters.flatMap((parameter, i) => {
      if (parameter.dotDotDotToken || written[i] === known[i]) return [];
      const demands = demandsOn(parameter, uses[i]);
      const failing = demands.filter((demand) => this.meets(passed[i], demand) === false);
      const harms = failing.flatMap((demand) => this.harmOf(demand, passed[i]) ?? []);
      const isElsewhere = (other: Symbol, j: number) =>
        j !== i && written[j] !== known[j] && demands.every((demand) => this.meets(other, demand) ?? this.isText(passed[i]));
      const misplaced = passed[i] ? harms.length > 0 && passed.some(isElsewhere) : harms.length > 0 && isReliedOn(parameter, this.code);
      // A wrapper that hands each argument on in its place works under any names.
      const isUsed = uses[i].some((use) => !isArgumentAt(use, i)) || demands.length > 0;
      return misplaced || (old && inOldOrder(i) && isUsed) ? [{ i, throws: harms.includes("throws") }] : [];
    });
    const fault = faults.find(({ throws }) => throws) ?? faults[0];
    if (!fault) return;
    for (const { i } of faults) for (const { node } of demandsOn(parameters[i], uses[i])) this.explained.add(node);
    const parameter = parameters[fault.i];
    const member = literalName(parameter.name) || `parameter ${fault.i + 1}`;
    const found = { name, owner: "", member, known, given: fault.i + 1, throws: fault.throws, lines: linesOf(parameter.parent) };
    this.mismatches.push({ ...siteOf(parameter), ...found, kind: "parameters", oldOrder: old, tool: toolOf(parameter.parent) });
  }

  /** Reports whether what Pi passes has what is demanded, or returns undefined if its type is not known. */
  private meets(passed: Symbol | undefined, { member }: Demand): boolean | undefined {
    if (!passed) return false;
    // The compiler is not given the web's types.
    if (declaredTypeText(passed).startsWith("AbortSignal")) return member !== undefined && member in AbortSignal.prototype;
    if (this.isText(passed)) return member !== undefined && member in String.prototype;
    const { pi } = this.code;
    const sides = pi.sides(pi.checker.getTypeOfSymbol(passed));
    if (sides.some((side) => isUntyped(side) || side.flags & TypeFlags.Primitive || pi.isOpen(side))) return undefined;
    return sides.some((side) => {
      const isFunction = side.getCallSignatures().length > 0;
      return member === undefined ? isFunction : pi.members(side).has(member) || member in (isFunction ? Function : Object).prototype;
    });
  }

  private isText(passed: Symbol | undefined): boolean {
    return declaredTypeText(passed) === "string";
  }

  private harmOf({ node, member }: Demand, passed: Symbol | undefined): "throws" | "reads" | undefined {
    if (member === undefined || !passed) return this.guards.of(node, label(node), true) === "none" ? "throws" : undefined;
    const consequence = this.guards.consequence(node, member);
    return consequence && (consequence.throws && !consequence.caught ? "throws" : "reads");
  }
}

function declaredTypeText(parameter: Symbol | undefined): string {
  return (parameter?.valueDeclaration?.resolve() as ts.ParameterDeclaration | undefined)?.type?.getText() ?? "";
}

function demandsOn({ name }: ts.ParameterDeclaration, uses: ts.Node[]): Demand[] {
  if (ts.isObjectBindingPattern(name)) return name.elements.flatMap((element) => asAccess(element) ?? []);
  return uses.map(wrapped).flatMap((use): Demand[] => {
    if (ts.isCallExpression(use.parent) && use.parent.expression === use) return [{ node: use }];
    const access = asAccess(use.parent);
    return access?.receiver === use ? [access] : [];
  });
}

/** Reports whether the code is not ready for a parameter to be undefined. */
function isReliedOn(parameter: ts.ParameterDeclaration, code: Code): boolean {
  return !parameter.initializer && usesOf(parameter, code).every((use) => outcomes(use, code).every(({ effect }) => effect !== "tested"));
}

function asksForKind(use: ts.Node): boolean {
  const { parent } = wrapped(use);
  const operator = ts.isBinaryExpression(parent) ? parent.operatorToken.kind : undefined;
  return ts.isTypeOfExpression(parent) || operator === ts.SyntaxKind.InstanceOfKeyword || operator === ts.SyntaxKind.InKeyword;
}

/** `typeof onUpdate === "function"` only asks whether Pi gave one. */
function isFunctionTest(use: ts.Node): boolean {
  return literalName(use) === "onUpdate";
}

function isArgumentAt(use: ts.Node, index: number): boolean {
  const value = wrapped(use);
  return isCall(value.parent) && value.parent.arguments?.[index] === value;
}

function propertyOf(literal: ts.ObjectLiteralExpression, name: string): ts.Node | undefined {
  return literal.properties.find((property) => !ts.isSpreadAssignment(property) && literalName(property.name) === name);
}

/** Returns the name of the tool in whose definition a function is written, or "". */
function toolOf(fn: ts.Node): string {
  const literal = ts.isPropertyAssignment(fn.parent) ? fn.parent.parent : fn.parent;
  const name = ts.isObjectLiteralExpression(literal) ? propertyOf(literal, "name") : undefined;
  return name && ts.isPropertyAssignment(name) && ts.isStringLiteralLikeNode(name.initializer) ? name.initializer.text : "";
}
