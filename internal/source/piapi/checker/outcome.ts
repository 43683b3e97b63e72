// Works out what the code does with a value that turns out to be undefined.

import * as ts from "typescript/ast";
import type { Code } from "./code.ts";
import { bare, isCall, label, wrapped } from "./syntax.ts";

const { SyntaxKind } = ts;

/**
 * - tested: the code is ready for undefined.
 * - written: it sets the value, and does not read it.
 * - throws: it calls the value, or takes something from it.
 * - reads: it goes on with undefined.
 */
export type Effect = "tested" | "written" | "throws" | "reads";

export interface Outcome {
  effect: Effect;
  /** Where the effect is. That is elsewhere for a value that is first put into a variable. */
  at: ts.Node;
}

const defaulting = new Set([SyntaxKind.QuestionQuestionToken, SyntaxKind.BarBarToken, SyntaxKind.AmpersandAmpersandToken]);
const equalities = new Set([
  SyntaxKind.EqualsEqualsToken,
  SyntaxKind.EqualsEqualsEqualsToken,
  SyntaxKind.ExclamationEqualsToken,
  SyntaxKind.ExclamationEqualsEqualsToken,
]);

/** Returns every outcome of an expression or a binding. A variable has one for each of its uses. */
export function outcomes(node: ts.Node, code: Code): Outcome[] {
  if (ts.isBindingElement(node)) return node.initializer ? [{ effect: "tested", at: node }] : stored(node, code);
  const value = wrapped(node);
  const { parent } = value;
  if (ts.isVariableDeclaration(parent)) return stored(parent, code);
  if (forwardsOption(node, parent)) return [{ effect: "tested", at: node }];
  const passesOn = ts.isConditionalExpression(parent)
    ? parent.condition !== value
    : ts.isBinaryExpression(parent) && defaulting.has(parent.operatorToken.kind) && parent.right === value;
  return passesOn ? outcomes(parent, code) : [{ effect: effectIn(parent, value), at: node }];
}

/** In `{ signal: options?.signal }` the code expects undefined, and only hands on whatever Pi gave. */
function forwardsOption(node: ts.Node, parent: ts.Node): boolean {
  return ts.isPropertyAccessExpression(node) && node.questionDotToken !== undefined && ts.isPropertyAssignment(parent) && parent.name.getText() === node.name.text;
}

function stored(variable: ts.VariableDeclaration | ts.BindingElement, code: Code): Outcome[] {
  const { name } = variable;
  if (!name || !ts.isIdentifier(name)) return [{ effect: "throws", at: variable }];
  const { checker } = code.pi;
  const source = name.getSourceFile();
  const symbol = checker.getSymbolAtLocation(name);
  const uses = code.references(name.text).filter((other) => other.getSourceFile() === source);
  const symbols = uses.length > 0 ? checker.getSymbolAtLocation(uses) : [];
  const own = uses.filter((use, i) => (ts.isShorthandPropertyAssignment(use.parent) ? checker.getShorthandAssignmentValueSymbol(use.parent) : symbols[i]) === symbol);
  // A copy into a second variable is not followed, so two variables cannot lead to each other.
  const found = own.map((use): Outcome => ({ effect: effectIn(wrapped(use).parent, wrapped(use)), at: use }));
  return found.some(({ effect }) => effect === "tested" || effect === "written") ? [{ effect: "tested", at: variable }] : found;
}

function effectIn(parent: ts.Node, value: ts.Node): Effect {
  if ((ts.isAccessExpression(parent) || ts.isCallExpression(parent)) && parent.expression === value) return parent.questionDotToken ? "tested" : "throws";
  if (isCall(parent) && parent.expression !== value) return ["Boolean", "Array.isArray"].includes(label(parent.expression)) ? "tested" : "reads";
  if (ts.isBinaryExpression(parent)) return effectInBinary(parent, value);
  if (ts.isPrefixUnaryExpression(parent)) return parent.operator === SyntaxKind.ExclamationToken ? "tested" : "reads";
  switch (parent.kind) {
    case SyntaxKind.NewExpression:
    case SyntaxKind.TaggedTemplateExpression:
    case SyntaxKind.ExpressionWithTypeArguments:
    case SyntaxKind.SpreadElement:
    case SyntaxKind.ForOfStatement:
      return "throws";
    case SyntaxKind.TypeOfExpression:
    case SyntaxKind.VoidExpression:
    case SyntaxKind.DeleteExpression:
    case SyntaxKind.ExpressionStatement:
    case SyntaxKind.IfStatement:
    case SyntaxKind.WhileStatement:
      return "tested";
    default:
      return ts.isConditionalExpression(parent) && parent.condition === value ? "tested" : "reads";
  }
}

function effectInBinary({ left, operatorToken: { kind }, right }: ts.BinaryExpression, value: ts.Node): Effect {
  if (equalities.has(kind)) return /^(undefined|null|void 0|true|false)$/.test(bare(left === value ? right : left).getText()) ? "tested" : "reads";
  if (kind === SyntaxKind.InKeyword) return right === value ? "throws" : "reads";
  if (kind === SyntaxKind.InstanceOfKeyword) return right === value ? "throws" : "tested";
  if (left !== value) return "reads";
  if (defaulting.has(kind)) return "tested";
  return ts.isAssignmentOperator(kind) ? "written" : "reads";
}
