// Questions about the syntax tree that need no types.

import * as ts from "typescript/ast";
import { packageRoot, type Use } from "./protocol.ts";

/** Returns a node and all below it that can run, which leaves out types. */
export function descendants(root: ts.Node): ts.Node[] {
  const found: ts.Node[] = [];
  const pending = [root];
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (isType(node)) continue;
    found.push(node);
    node.forEachChild((child) => void pending.push(child));
  }
  return found.sort((a, b) => a.pos - b.pos || b.end - a.end);
}

function isType(node: ts.Node): boolean {
  if (ts.isHeritageClause(node)) return node.token === ts.SyntaxKind.ImplementsKeyword;
  if (ts.isExpressionWithTypeArguments(node)) return false;
  return ts.isTypeNode(node) || ts.isInterfaceDeclaration(node) || ts.isTypeAliasDeclaration(node);
}

function isWrapper(node: ts.Node): node is ts.ParenthesizedExpression | ts.AssertionExpression | ts.NonNullExpression | ts.SatisfiesExpression {
  return ts.isParenthesizedExpression(node) || ts.isAssertionExpression(node) || ts.isNonNullExpression(node) || ts.isSatisfiesExpression(node);
}

/** Returns an expression without the parentheses and casts around it. */
export function bare(node: ts.Node): ts.Node {
  return isWrapper(node) ? bare(node.expression) : node;
}

/** Returns the outermost expression that has the same value as a node. */
export function wrapped(node: ts.Node): ts.Node {
  return isWrapper(node.parent) || ts.isAwaitExpression(node.parent) ? wrapped(node.parent) : node;
}

/** Returns the text of a name or a string, or "" for one that is computed. */
export function literalName(node: ts.Node | undefined): string {
  return node && (ts.isIdentifier(node) || ts.isStringLiteralLikeNode(node)) ? node.text : "";
}

/** An Access reads a member: `a.b`, `a["b"]`, or `b` in `const { b } = a`. */
export interface Access {
  node: ts.Node;
  /** The expression or the pattern that has the object's type. */
  receiver: ts.Node;
  name: ts.Node;
  member: string;
}

export function asAccess(node: ts.Node): Access | undefined {
  let receiver: ts.Node, name: ts.Node | undefined;
  if (ts.isPropertyAccessExpression(node)) [receiver, name] = [node.expression, node.name];
  else if (ts.isElementAccessExpression(node) && ts.isStringLiteralLikeNode(node.argumentExpression)) [receiver, name] = [node.expression, node.argumentExpression];
  else if (ts.isBindingElement(node) && ts.isObjectBindingPattern(node.parent) && !node.dotDotDotToken) [receiver, name] = [node.parent, node.propertyName ?? node.name];
  else return undefined;
  const member = literalName(name);
  return name && member ? { node, receiver, name, member } : undefined;
}

export type Call = ts.CallExpression | ts.NewExpression;

export function isCall(node: ts.Node): node is Call {
  return ts.isCallExpression(node) || ts.isNewExpression(node);
}

/** Returns a short form of an expression, as in `ctx.ui.notify` or `getProvider().stream`. */
export function label(written: ts.Node): string {
  const node = bare(written);
  const access = asAccess(node);
  if (access) return [label(access.receiver), access.member].filter(Boolean).join(".");
  if (isCall(node)) return `${label(node.expression)}()`;
  if (ts.isElementAccessExpression(node)) return `${label(node.expression)}[]`;
  if (ts.isObjectBindingPattern(node)) return ts.isVariableDeclaration(node.parent) && node.parent.initializer ? label(node.parent.initializer) : "";
  if (node.kind === ts.SyntaxKind.ThisKeyword) return "this";
  if (node.kind === ts.SyntaxKind.SuperKeyword) return "super";
  return ts.isIdentifier(node) ? node.text : "";
}

export function siteOf(node: ts.Node): Pick<Use, "file" | "line"> {
  const source = node.getSourceFile();
  return { file: source.fileName.slice(packageRoot.length), line: source.getLineAndCharacterOfPosition(node.getStart(source)).line + 1 };
}

/** Returns the first and the last line of a node. */
export function linesOf(node: ts.Node): number[] {
  return [siteOf(node).line, node.getSourceFile().getLineAndCharacterOfPosition(node.end).line + 1];
}

/** Reports whether an identifier stands for a value, as opposed to declaring, importing or exporting one. */
export function isReference(node: ts.Identifier): boolean {
  const { parent } = node;
  if (ts.isPropertyAccessExpression(parent) || ts.isShorthandPropertyAssignment(parent)) return true;
  return (parent as { name?: ts.Node }).name !== node;
}
