// Decides whether the code around a use is ready for a Pi that lacks the member.

import * as ts from "typescript/ast";
import type { Code } from "./code.ts";
import { type Outcome, outcomes } from "./outcome.ts";
import { asAccess, bare, descendants, isCall, label, literalName, wrapped } from "./syntax.ts";
import { once } from "./types.ts";

/**
 * - none: nothing protects the use.
 * - caught: a `try` around several statements catches the failure, and the rest of them is lost.
 * - guarded: the use is not reached on such a Pi, or has a `try` of its own.
 */
export type Guard = "none" | "caught" | "guarded";

/** The most statements in a `try` that is taken to be there for one use: the use, and one to pass on its result. */
const maxDedicatedTry = 2;
/** How many variables and functions are followed from a condition, and how many callers from a use. */
const maxDepth = 3;
/** The most characters in a function that is taken for a test. Longer ones do the package's work. */
const maxTestLength = 600;

/** Stands for every member, in a condition that tells one Pi from another. */
const everyMember = "*";

const runsInPlace = new Set(["map", "flatMap", "forEach", "filter", "find", "some", "every", "reduce", "then"]);

export class Guards {
  private readonly code: Code;

  constructor(code: Code) {
    this.code = code;
  }

  /**
   * Returns the worst that comes of a use if its value is undefined, or nothing if the code copes.
   * Code that tolerates undefined is right for a member that some forms have. If none has it, that code never does its work.
   */
  consequence(node: ts.Node, member: string, inSomeForms = false): { throws: boolean; caught: boolean } | undefined {
    const harms = ({ effect }: Outcome) => effect === "throws" || effect === "reads" || (effect === "tolerated" && !inSomeForms);
    const found = outcomes(node, this.code).filter(harms);
    if (found.length === 0 || this.of(node, member, false) === "guarded") return undefined;
    const guard = ({ effect, at }: Outcome) => this.of(at, member, effect === "throws");
    const throwing = found.filter(({ effect }) => effect === "throws").map(guard);
    if (throwing.includes("none") || throwing.includes("caught")) return { throws: true, caught: !throwing.includes("none") };
    return found.some((outcome) => outcome.effect !== "throws" && guard(outcome) === "none") ? { throws: false, caught: false } : undefined;
  }

  /** Returns what protects a node. A `try` counts only for a use that throws. */
  of(start: ts.Node, member: string, throws: boolean, depth = 0): Guard {
    let guard: Guard = "none";
    let propagates = throws;
    for (let node = start; !ts.isSourceFile(node); node = node.parent) {
      if (this.isSkipped(node) || conditionsOver(node).some((condition) => this.tests(condition, member))) return "guarded";
      const catcher = propagates ? catcherOf(node) : "none";
      // A `try` in a caller is around all that the function does.
      guard = stronger(guard, catcher === "guarded" && depth > 0 ? "caught" : catcher);
      if (!ts.isFunctionLikeDeclaration(node)) continue;
      if (depth < maxDepth) guard = stronger(guard, this.ofCallers(node, member, propagates, depth + 1));
      propagates &&= failsInPlace(node);
    }
    return guard;
  }

  /** Returns the weakest guard of the places that name a function. */
  private ofCallers(fn: ts.Node, member: string, throws: boolean, depth: number): Guard {
    const key = `${member} ${throws} ${depth}`;
    const known = this.callerGuards(fn);
    if (!known.has(key)) {
      let weakest: Guard | undefined;
      for (const caller of this.callers(fn)) {
        const { parent } = wrapped(ts.isPropertyAccessExpression(caller.parent) ? caller.parent : caller);
        const called = isCall(parent) && parent.expression.end >= caller.end;
        const guard = this.of(caller, member, throws && called, depth);
        if (!weakest || stronger(guard, weakest) === weakest) weakest = guard;
        if (weakest === "none") break;
      }
      known.set(key, weakest ?? "none");
    }
    return known.get(key) ?? "none";
  }

  private readonly callerGuards = once<ts.Node, Map<string, Guard>>(() => new Map());

  private callers(fn: ts.Node): ts.Identifier[] {
    const named = ts.isFunctionDeclaration(fn) || (ts.isMethodDeclaration(fn) && ts.isClassLikeDeclaration(fn.parent)) ? fn : wrapped(fn).parent;
    if (named !== fn && !ts.isVariableDeclaration(named)) return [];
    if (fn.getModifiers()?.some(({ kind }) => kind === ts.SyntaxKind.DefaultKeyword)) return [];
    const inside = (node: ts.Node) => node.getSourceFile() === fn.getSourceFile() && node.pos >= fn.pos && node.end <= fn.end;
    return this.code.references(literalName((named as { name?: ts.Node }).name)).filter((node) => !inside(node));
  }

  /** Reports whether a node is an argument that this Pi never gets to, or a handler whose event is not known to be emitted. */
  private readonly isSkipped = once((node: ts.Node): boolean => {
    const call = node.parent;
    if (!isCall(call) || call.expression === node) return false;
    const event = this.code.eventOf(call);
    if (event !== undefined) return node !== call.arguments?.[0] && !this.code.pi.events().has(event);
    const callee = asAccess(bare(call.expression));
    return callee !== undefined && this.code.lacks(callee) && this.code.pi.sides(this.code.typeOf(callee.receiver)).every((side) => this.code.pi.subtypesWith(side, callee.member).length === 0);
  });

  private tests(condition: ts.Node, member: string): boolean {
    const tested = this.testedBy(condition);
    return tested.has(member) || tested.has(everyMember);
  }

  /** Returns the members whose presence a condition tests, itself or through the variables and functions that it names. */
  private readonly testedBy = once((condition: ts.Node): Set<string> => {
    const tested = new Set<string>();
    let level = [condition];
    for (let depth = 0; depth <= maxDepth && level.length > 0; depth++) {
      const nodes = level.flatMap(descendants);
      for (const node of nodes) tested.add(this.testIn(node));
      level = [...new Set(nodes.filter(ts.isIdentifier).flatMap(this.definitions))];
    }
    return tested;
  });

  /** Returns the member that one node tests for, or everyMember, or "". */
  private readonly testIn = once((node: ts.Node): string => {
    const { code } = this;
    const { parent } = wrapped(node);
    if (ts.isStringLiteralLikeNode(node) && isCall(parent)) return node.text;
    if (ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.InKeyword) {
      return code.isHost(code.typeOf(bare(node.right))) ? everyMember : literalName(node.left);
    }
    const access = asAccess(node);
    if (!access) {
      if (!ts.isIdentifier(node) || ts.isPropertyAccessExpression(node.parent) && node.parent.name === node) return "";
      if (node.text === "VERSION" && code.pi.isExport(node)) return everyMember;
      return ts.isTypeOfExpression(parent) || code.pi.isExport(node) && outcomes(node, code)[0]?.effect === "tested" ? node.text : "";
    }
    if (code.lacks(access) && code.isHost(code.typeOf(access.receiver))) return everyMember;
    if (!outcomes(node, code).some(({ effect }) => effect === "tested")) return "";
    const isMethodOfPi = code.pi.owner(code.typeOf(access.receiver)) !== "" && code.pi.isMethod(code.typeOf(access.receiver), access.member);
    return isMethodOfPi || code.lacks(access) && ts.isTypeOfExpression(parent) ? everyMember : access.member;
  });

  /** Returns the expressions that give a name its value, and the body of a short function. */
  private readonly definitions = once((name: ts.Identifier): ts.Node[] => {
    const declaration = this.code.pi.ownDeclaration(name);
    if (!declaration || ts.isParameterDeclaration(declaration)) return [];
    const assigned = this.code.references(name.text).flatMap((reference) => {
      const target = ts.isPropertyAccessExpression(reference.parent) && reference.parent.name === reference ? reference.parent : reference;
      const { parent } = target;
      const assigns = ts.isBinaryExpression(parent) && parent.left === target && ts.isAssignmentOperator(parent.operatorToken.kind);
      return assigns && this.code.pi.ownDeclaration(reference) === declaration ? [parent.right] : [];
    });
    const { initializer, body } = declaration as { initializer?: ts.Node; body?: ts.Node };
    const own = ts.isBindingElement(declaration) ? declaration : (initializer ?? body);
    return [...(own ? [own] : []), ...assigned].filter((node) => node.end - node.pos <= maxTestLength);
  });
}

function stronger(a: Guard, b: Guard): Guard {
  return a === "guarded" || b === "none" ? a : b;
}

/** Returns the expressions that decide whether a node's parent runs it. */
function conditionsOver(node: ts.Node): ts.Node[] {
  const { parent } = node;
  if (ts.isIfStatement(parent) || ts.isWhileStatement(parent) || ts.isSwitchStatement(parent)) return parent.expression === node ? [] : [parent.expression];
  if (ts.isConditionalExpression(parent)) return parent.condition === node ? [] : [parent.condition];
  if (ts.isBinaryExpression(parent) && parent.right === node) {
    const { kind } = parent.operatorToken;
    return ts.isLogicalOperator(kind) || kind === ts.SyntaxKind.QuestionQuestionToken ? [parent.left] : [];
  }
  if (ts.isCatchClause(node) && ts.isTryStatement(parent)) return parent.tryBlock.statements.length <= maxDedicatedTry ? [parent.tryBlock] : [];
  return earlyExits(parent)
    .filter((exit) => exit.end <= node.pos)
    .flatMap(conditionsOfChain);
}

/** Returns the `if` statements of a block after which the rest of it may not run. */
const earlyExits = once((block: ts.Node): ts.IfStatement[] => {
  const statements = (block as { statements?: readonly ts.Statement[] }).statements ?? [];
  return Array.from(statements).filter(ts.isIfStatement).filter(leaves);
});

function conditionsOfChain({ expression, elseStatement }: ts.IfStatement): ts.Node[] {
  return [expression, ...(elseStatement && ts.isIfStatement(elseStatement) ? conditionsOfChain(elseStatement) : [])];
}

function leaves(node: ts.Node | undefined): boolean {
  if (!node) return false;
  if (ts.isBlock(node)) return leaves(node.statements[node.statements.length - 1]);
  if (ts.isIfStatement(node)) return leaves(node.thenStatement) || leaves(node.elseStatement);
  return ts.isReturnStatement(node) || ts.isThrowStatement(node) || ts.isContinueStatement(node) || ts.isBreakStatement(node);
}

/** Returns how a node's parent handles what the node throws. */
function catcherOf(node: ts.Node): Guard {
  const { parent } = node;
  if (ts.isTryStatement(parent) && parent.tryBlock === node && parent.catchClause) {
    const handler = parent.catchClause.block.statements;
    if (handler.some(ts.isThrowStatement) && !handler.some(ts.isIfStatement)) return "none";
    return parent.tryBlock.statements.length <= maxDedicatedTry ? "guarded" : "caught";
  }
  // What a call throws at once, as a missing method does, gets past a `.catch` on its result.
  if (ts.isPropertyAccessExpression(parent) && literalName(parent.name) === "catch" && ts.isCallExpression(node)) {
    return asAccess(node.expression) && !label(node.expression).endsWith(".then") ? "none" : "caught";
  }
  return "none";
}

/** Reports whether a function's failure reaches the code around it, unlike a handler's. */
function failsInPlace(fn: ts.Node): boolean {
  const value = wrapped(fn);
  const call = value.parent;
  if (!ts.isCallExpression(call)) return false;
  return call.expression === value || ts.isAwaitExpression(call.parent) || runsInPlace.has(asAccess(call.expression)?.member ?? "");
}
