// Works out what the code does with a value that turns out to be undefined.

import * as ts from "typescript/ast";
import type { Code } from "./code.ts";
import { bare, isCall, label, wrapped } from "./syntax.ts";

const { SyntaxKind } = ts;

/**
 * - tested: the code is ready for undefined.
 * - written: it sets the value, and does not read it.
 * - throws: it calls the value, or takes something from it.
 * - tolerated: it compares the value with another, or passes it to a function that tests it.
 * - reads: it goes on with undefined.
 */
export type Effect = "tested" | "written" | "throws" | "tolerated" | "reads";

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
  return passesOn ? outcomes(parent, code) : [{ effect: effectOf(value, code), at: node }];
}

function effectOf(value: ts.Node, code: Code): Effect {
  return isTestedByCallee(value, code) ? "tolerated" : effectIn(value.parent, value);
}

/** In `{ signal: options?.signal }` the code expects undefined, and only hands on whatever Pi gave. */
function forwardsOption(node: ts.Node, parent: ts.Node): boolean {
  return ts.isPropertyAccessExpression(node) && node.questionDotToken !== undefined && ts.isPropertyAssignment(parent) && parent.name.getText() === node.name.text;
}

/** Reports whether a value is an argument of one of the package's functions, which is ready for it to be undefined. */
function isTestedByCallee(value: ts.Node, code: Code): boolean {
  const call = value.parent;
  if (!ts.isCallExpression(call) || call.expression === value || !ts.isIdentifier(call.expression)) return false;
  const declaration = code.pi.ownDeclaration(call.expression);
  const fn = declaration && ts.isVariableDeclaration(declaration) && declaration.initializer ? bare(declaration.initializer) : declaration;
  if (!fn || !ts.isFunctionLikeDeclaration(fn)) return false;
  const parameter = fn.parameters[Array.from<ts.Node>(call.arguments).indexOf(value)];
  if (!parameter || parameter.dotDotDotToken) return false;
  return parameter.initializer !== undefined || stored(parameter, code)[0]?.effect === "tested";
}

type Variable = ts.VariableDeclaration | ts.BindingElement | ts.ParameterDeclaration;

/** Returns the uses of a variable in its file. A pattern has none. */
export function usesOf({ name }: Variable, code: Code): ts.Identifier[] {
  if (!name || !ts.isIdentifier(name)) return [];
  const { checker } = code.pi;
  const source = name.getSourceFile();
  const symbol = checker.getSymbolAtLocation(name);
  const uses = code.references(name.text).filter((other) => other.getSourceFile() === source);
  const symbols = uses.length > 0 ? checker.getSymbolAtLocation(uses) : [];
  return uses.filter((use, i) => (ts.isShorthandPropertyAssignment(use.parent) ? checker.getShorthandAssignmentValueSymbol(use.parent) : symbols[i]) === symbol);
}

function stored(variable: Variable, code: Code): Outcome[] {
  if (!variable.name || !ts.isIdentifier(variable.name)) return [{ effect: "throws", at: variable }];
  // A copy into a second variable is not followed, so two variables cannot lead to each other. The same goes for a second function.
  const effect = (value: ts.Node) => (ts.isParameterDeclaration(variable) ? effectIn(value.parent, value) : effectOf(value, code));
  const found = usesOf(variable, code).map((use): Outcome => ({ effect: effect(wrapped(use)), at: use }));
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
    case SyntaxKind.SwitchStatement:
      return "tolerated";
    default:
      return ts.isConditionalExpression(parent) && parent.condition === value ? "tested" : "reads";
  }
}

function effectInBinary({ left, operatorToken: { kind }, right }: ts.BinaryExpression, value: ts.Node): Effect {
  if (equalities.has(kind)) return /^(undefined|null|void 0|true|false)$/.test(bare(left === value ? right : left).getText()) ? "tested" : "tolerated";
  if (kind === SyntaxKind.InKeyword) return right === value ? "throws" : "reads";
  if (kind === SyntaxKind.InstanceOfKeyword) return right === value ? "throws" : "tested";
  if (left !== value) return "reads";
  if (defaulting.has(kind)) return "tested";
  return ts.isAssignmentOperator(kind) ? "written" : "reads";
}
