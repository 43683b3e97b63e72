// Lists the API of one Pi: its modules' exports, its events, and the members of its types.

import * as ts from "typescript/ast";
import { type Program, SymbolFlags, type Type } from "typescript/sync";
import { eventsOwner, type Index, piRoot, type Request } from "./protocol.ts";
import { literalName } from "./syntax.ts";
import { isOptional, PiTypes } from "./types.ts";

export function buildIndex(program: Program, request: Request): Index {
  const pi = new PiTypes(program, request);
  const { checker } = pi;
  const required = (names: Iterable<string>) => Object.fromEntries(Array.from(names, (name) => [name, false]));
  const index: Index = { [eventsOwner]: required(pi.events()) };
  const add = (owner: string, type: Type) => {
    for (const [name, symbol] of owner ? pi.members(type) : []) {
      if (!name.startsWith("__@")) (index[owner] ??= {})[name] = isOptional(symbol);
    }
  };
  for (const [module, file] of Object.entries(request.modules)) index[module] = required(pi.exports(file).map(({ name }) => name));
  for (const path of program.getSourceFileNames().filter((name) => name.startsWith(piRoot) && !name.endsWith(".generated.d.ts"))) {
    const declarations = typeDeclarations(program.getSourceFile(path));
    if (declarations.length === 0) continue;
    checker.getTypeAtLocation(declarations).forEach((type, i) => {
      const node = declarations[i];
      add(pi.owner(type), type);
      const symbol = ts.isClassDeclaration(node) ? type.getSymbol() : undefined;
      if (symbol && symbol.flags & SymbolFlags.Class) add(`typeof ${symbol.name}`, checker.getTypeOfSymbol(symbol));
      // The object behind a `Pick` is the whole one.
      if (ts.isTypeAliasDeclaration(node) && ts.isTypeReferenceNode(node.type) && literalName(node.type.typeName) === "Pick" && node.type.typeArguments) {
        add(node.name.text, checker.getTypeAtLocation(node.type.typeArguments[0]));
      }
    });
  }
  return index;
}

function typeDeclarations(node: ts.Node | undefined, found: ts.Node[] = []): ts.Node[] {
  if (node && (ts.isInterfaceDeclaration(node) || ts.isClassDeclaration(node) || ts.isTypeAliasDeclaration(node) || ts.isTypeLiteralNode(node))) found.push(node);
  node?.forEachChild((child) => void typeDeclarations(child, found));
  return found;
}
