// Finds a `?.` that hides a missing value, where the code has no other way to do its work.

import * as ts from "typescript/ast";
import type { Code } from "./code.ts";
import { outcomes, usesOf } from "./outcome.ts";
import { asAccess, descendants, isCall, label, literalName, wrapped } from "./syntax.ts";

const { SyntaxKind } = ts;

/** How many variables and functions a value is followed through. */
const maxDepth = 3;

/** Reports whether the code reads on from a value with `?.`, and does nothing in its place if it is undefined. */
export function isHidden(node: ts.Node, member: string, code: Code): boolean {
  const { parent } = wrapped(node);
  const reads = ts.isVariableDeclaration(parent) ? usesOf(parent, code) : [node];
  return reads.length > 0 && reads.every((read) => isReadOptionally(read) && !hasOtherPath(read, code, 0)) && !seeksAnother(node, member, code);
}

function isReadOptionally(node: ts.Node): boolean {
  const value = wrapped(node);
  const { parent } = value;
  return (ts.isAccessExpression(parent) || ts.isCallExpression(parent)) && parent.expression === value && parent.questionDotToken !== undefined;
}

/** Returns the whole chain of members and calls that begins with a node. */
function chainOf(node: ts.Node): ts.Node {
  const value = wrapped(node);
  const { parent } = value;
  return (ts.isAccessExpression(parent) || ts.isCallExpression(parent)) && parent.expression === value ? chainOf(parent) : value;
}

/** Reports whether other work may be done when a node is undefined. In doubt, it may. */
function hasOtherPath(node: ts.Node, code: Code, depth: number): boolean {
  const value = chainOf(node);
  const { parent } = value;
  if (ts.isVariableDeclaration(parent)) return depth >= maxDepth || usesOf(parent, code).some((use) => hasOtherPath(use, code, depth + 1));
  if (ts.isReturnStatement(parent) || ts.isArrowFunction(parent)) {
    return depth >= maxDepth || callsOf(functionAround(value), code).some((call) => hasOtherPath(call, code, depth + 1));
  }
  if (ts.isConditionalExpression(parent)) return parent.condition !== value || doesWork(parent.whenFalse);
  if (ts.isIfStatement(parent)) return parent.elseStatement ? doesWork(parent.elseStatement) : following(parent).some(doesWork);
  if (ts.isPrefixUnaryExpression(parent)) {
    const test = wrapped(parent).parent;
    return !ts.isIfStatement(test) || doesWork(test.thenStatement);
  }
  if (!ts.isBinaryExpression(parent)) return ts.isTypeOfExpression(parent);
  const { kind } = parent.operatorToken;
  const defaults = kind === SyntaxKind.QuestionQuestionToken || kind === SyntaxKind.BarBarToken;
  return !defaults || parent.right === value || isSource(parent.right) || hasOtherPath(parent, code, depth);
}

function functionAround({ parent }: ts.Node): ts.Node {
  return ts.isSourceFile(parent) || ts.isFunctionLikeDeclaration(parent) ? parent : functionAround(parent);
}

/** Returns the places that name a function. A callback has none. */
function callsOf(fn: ts.Node, code: Code): ts.Node[] {
  const named = ts.isSourceFile(fn) || !ts.isVariableDeclaration(wrapped(fn).parent) ? fn : wrapped(fn).parent;
  const references = code.references(literalName((named as { name?: ts.Node }).name));
  const isMember = (name: ts.Node) => ts.isPropertyAccessExpression(name.parent) && name.parent.name === name;
  return ts.isMethodDeclaration(fn) ? references.filter(isMember).map(({ parent }) => parent) : references.filter((name) => !isMember(name));
}

function following(statement: ts.Node): ts.Node[] {
  return Array.from((statement.parent as { statements?: readonly ts.Node[] }).statements ?? []).filter(({ pos }) => pos >= statement.end);
}

/** Reports whether an expression is more than a constant. */
function isSource(node: ts.Node): boolean {
  return descendants(node).some((part) => ts.isIdentifier(part) && part.text !== "undefined");
}

/** Reports whether code does more than to give up and say so. */
function doesWork(node: ts.Node): boolean {
  const tells = /(^|\.)(notify|setStatus|\w*Error)$|^console\./;
  return descendants(node).some((part) => isCall(part) && !tells.test(label(part.expression)));
}

/** Reports whether the function around a node also asks for another of Pi's members that some Pis lack, as code for several versions does. */
function seeksAnother(node: ts.Node, member: string, code: Code): boolean {
  return descendants(functionAround(node)).some((part) => {
    const access = asAccess(part);
    if (!access) return ts.isIdentifier(part) && isReadOptionally(part) && code.pi.isExport(part);
    const owner = code.typeOf(access.receiver);
    const mayLack = code.pi.owner(owner) !== "" && (code.lacks(access) || code.pi.isMethod(owner, access.member));
    return access.member !== member && mayLack && outcomes(part, code)[0]?.effect === "tested";
  });
}
