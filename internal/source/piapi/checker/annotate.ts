// Gives Pi's types to the parameters that receive Pi's objects but do not say so.
// The edits are made in memory, and keep every line where it is.

import { readFileSync } from "node:fs";
import * as ts from "typescript/ast";
import type { API, Signature, Type } from "typescript/sync";
import { Code, type File, filesTouchingPi } from "./code.ts";
import { compile } from "./program.ts";
import { packageRoot, type Request } from "./protocol.ts";
import { bare, type Call } from "./syntax.ts";
import { declaredByPi, isUntyped } from "./types.ts";

/** Each round follows Pi's objects through one more call. */
const maxRounds = 6;

/** Every Pi supplies its API under this name. */
const apiModule = "@mariozechner/pi-coding-agent";

const annotation = (type: string) =>
  type === "ReadonlySessionManager" ? `import("${apiModule}").ExtensionContext["sessionManager"]` : `import("${apiModule}").${type}`;

/** The types that each parameter receives. */
type Received = Map<ts.ParameterDeclaration, Set<string>>;

/** Compiles the package until no more parameters can be given a type. */
export function annotate(api: API, request: Request): Code {
  const texts = new Map<string, string>();
  const edited = new Map<string, string>();
  for (const [path, real] of Object.entries(request.mounts)) {
    if (!path.startsWith(packageRoot) || path.endsWith(".json")) continue;
    const text = readFileSync(real, "utf8");
    texts.set(path, text);
    // The author's own declarations of Pi's modules are turned into those of a module that nobody imports.
    const without = text.replace(/(?<=\bdeclare\s+module\s+["'])(?=@(earendil-works|mariozechner)\/pi-)/g, "ignored:");
    if (without !== text) edited.set(path, without);
  }
  for (let round = 0; ; round++) {
    const code = new Code(compile(api, request, edited), request, filesTouchingPi(request, new Map([...texts, ...edited])));
    const received: Received = new Map();
    if (round === 0) for (const entry of request.entries) findEntryParameter(entry, code, received);
    if (round < maxRounds) for (const file of code.files) findReceivers(file, code, received);
    if (!applyEdits(received, request, edited)) return code;
  }
}

function findEntryParameter(entry: string, code: Code, received: Received): void {
  const { checker } = code.pi;
  const module = checker.getSymbolOfSourceFile(entry);
  const factory = module && (checker.getMemberInModuleExports(module, "default") ?? [...module.getExports().values()].find(({ name }) => name === "export="));
  const parameter = factory && parametersOf(checker.getTypeOfSymbol(factory).getCallSignatures()[0])[0];
  if (parameter && code.pi.owner(code.declaredType(parameter)) !== "ExtensionAPI") received.set(parameter, new Set(["ExtensionAPI"]));
}

/** Returns the parameters of a function that the package itself implements. */
export function parametersOf(signature: Signature | undefined): readonly ts.ParameterDeclaration[] {
  const declaration = signature?.declaration?.path.startsWith(packageRoot) ? signature.declaration.resolve() : undefined;
  if (!declaration || !ts.isFunctionLikeDeclaration(declaration)) return [];
  return declaration.parameters.filter((parameter) => parameter.name.getText() !== "this");
}

function findReceivers(file: File, code: Code, received: Received): void {
  const passed = (call: Call) => (call.arguments ?? []).filter((node) => ts.isIdentifier(bare(node)) || ts.isPropertyAccessExpression(bare(node)));
  code.fetchTypes(file.calls.flatMap((call) => [call.expression, ...passed(call)]));
  const receive = (parameter: ts.ParameterDeclaration | undefined, type: Type) => {
    if (!parameter || parameter.dotDotDotToken || !code.isHost(type) || !isUntyped(code.declaredType(parameter))) return;
    received.set(parameter, (received.get(parameter) ?? new Set<string>()).add(code.pi.owner(type)));
  };
  for (const call of file.calls) {
    const args: readonly ts.Expression[] = call.arguments ?? [];
    if (passed(call).some((argument) => code.isHost(code.typeOf(argument))) && !args.some(ts.isSpreadElement)) {
      const parameters = parametersOf(code.pi.checker.getResolvedSignature(call));
      for (const argument of passed(call)) receive(parameters[args.indexOf(argument)], code.typeOf(argument));
    }
    const event = code.eventOf(call);
    if (!declaredByPi(code.declaredType(call.expression).getSymbol()) || (event !== undefined && !code.pi.events().has(event))) continue;
    const within = (argument: ts.Expression) => {
      const expected = ts.isStringLiteralLikeNode(argument) ? undefined : code.pi.checker.getContextualType(argument);
      return expected ? callbacks(argument, expected, code) : [];
    };
    for (const [callback, expected] of args.flatMap(within)) {
      const given = code.pi.sides(expected)[0]?.getCallSignatures()[0]?.getParameters() ?? [];
      parametersOf(callback).forEach((parameter, i) => given[i] && receive(parameter, code.pi.checker.getTypeOfSymbol(given[i])));
    }
  }
}

/** Returns the functions in an argument of a call to Pi, each with the type that Pi expects of it and its option's name. */
export function callbacks(argument: ts.Node, expected: Type, code: Code): [Signature, Type, string][] {
  const type = code.declaredType(argument);
  const pairs: [Type, Type | undefined, string][] = [[type, expected, ""]];
  const options = code.pi.sides(expected)[0];
  if (options && !code.pi.owner(type)) {
    for (const [name, symbol] of code.pi.members(type)) {
      const option = code.pi.members(options).get(name);
      if (option) pairs.push([code.pi.checker.getTypeOfSymbol(symbol), code.pi.checker.getTypeOfSymbol(option), name]);
    }
  }
  return pairs.flatMap(([actual, wanted, name]): [Signature, Type, string][] => {
    const signature = actual.isObjectType() ? actual.getCallSignatures()[0] : undefined;
    return signature && wanted ? [[signature, wanted, name]] : [];
  });
}

/** Returns the one type that covers all that a parameter receives, if there is one. */
function commonType(types: Set<string>): string | undefined {
  if (types.size === 1) return [...types][0];
  return [...types].every((type) => /^Extension(Command|Tool)?Context$/.test(type)) ? "ExtensionContext" : undefined;
}

/** Writes the types into the files, and reports whether any file has changed. */
function applyEdits(received: Received, request: Request, edited: Map<string, string>): boolean {
  const changed = new Map<string, string>();
  // Later edits go first, so that the positions of the earlier ones stay true.
  for (const [parameter, types] of [...received].sort(([a], [b]) => b.pos - a.pos)) {
    const { fileName, text } = parameter.getSourceFile();
    const type = commonType(types);
    // A parameter that has been given a type and still has none would be edited in every round.
    if (!type || !request.files.includes(fileName) || parameter.getFullText().includes(apiModule)) continue;
    changed.set(fileName, withType(changed.get(fileName) ?? text, parameter, annotation(type)));
  }
  for (const [path, text] of changed) edited.set(path, text);
  return changed.size > 0;
}

function withType(text: string, parameter: ts.ParameterDeclaration, type: string): string {
  const start = parameter.getStart();
  const end = (parameter.type ?? parameter.questionToken ?? parameter.name).end;
  const nameEnd = (parameter.questionToken ?? parameter.name).end;
  const name = text.slice(start, nameEnd);
  const lineBreaks = text.slice(nameEnd, end).replace(/[^\n]/g, "");
  const isTypeScript = /\.[cm]?tsx?$/.test(parameter.getSourceFile().fileName);
  const typed = isTypeScript ? `${name}: ${type}${lineBreaks}` : `/** @type {${type}} */ ${name}`;
  const parenthesized = !ts.isArrowFunction(parameter.parent) || text.slice(parameter.parent.getStart(), start).includes("(");
  return text.slice(0, start) + (parenthesized ? typed : `(${typed})`) + text.slice(isTypeScript ? end : nameEnd);
}
