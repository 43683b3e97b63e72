// Lists the values that the code imports from Pi and relies on, and those that Pi lacks and a `?.` hides.

import * as ts from "typescript/ast";
import type { Code, File } from "./code.ts";
import type { Guards } from "./guards.ts";
import { isHidden } from "./hidden.ts";
import type { Result } from "./protocol.ts";
import { asAccess, bare, literalName, siteOf, wrapped } from "./syntax.ts";

export function listImports(file: File, code: Code, guards: Guards, result: Result): void {
  const usesOf = (name: ts.Node) =>
    code.references(literalName(name)).filter((use) => use.getSourceFile() === file.source && !(ts.isPropertyAccessExpression(use.parent) && use.parent.name === use));
  for (const node of file.nodes) {
    const module = literalName(ts.isImportDeclaration(node) ? node.moduleSpecifier : isImportCall(node) ? node.arguments[0] : undefined);
    const declarations = code.modules[module];
    if (!declarations) continue;
    const list = (name: ts.Node, uses: ts.Node[]) => {
      const member = literalName(name);
      const at = (node: ts.Node) => ({ ...siteOf(node), name: member, owner: module, member });
      if (code.pi.exports(declarations).some((symbol) => symbol.name === member)) {
        if (uses.some((use) => guards.consequence(use, member)?.caught === false)) result.uses.push(at(name));
      } else if (uses.every((use) => isHidden(use, member, code) && guards.of(use, member, false) === "none")) {
        for (const use of uses) result.mismatches.push({ ...at(use), kind: "member", hidden: true });
      }
    };
    const bindings = bindingsOf(node);
    if (!bindings || (isImportCall(node) && guards.of(node, "", true) !== "none")) continue;
    if (ts.isNamedImports(bindings)) {
      for (const element of bindings.elements) list(element.propertyName ?? element.name, usesOf(element.name));
    } else if (ts.isObjectBindingPattern(bindings)) {
      for (const access of bindings.elements.flatMap((element) => asAccess(element) ?? [])) list(access.name, [access.node]);
    } else {
      const uses = usesOf(ts.isNamespaceImport(bindings) ? bindings.name : bindings);
      for (const access of uses.flatMap((use) => asAccess(wrapped(use).parent) ?? [])) list(access.name, [access.node]);
    }
  }
}

function isImportCall(node: ts.Node): node is ts.CallExpression {
  return ts.isCallExpression(node) && (node.expression.kind === ts.SyntaxKind.ImportKeyword || literalName(bare(node.expression)) === "require");
}

/** Returns the names, the pattern or the variable that an import fills. */
function bindingsOf(node: ts.Node): ts.Node | undefined {
  if (ts.isImportDeclaration(node)) return node.importClause?.namedBindings;
  const { parent } = wrapped(node);
  return ts.isVariableDeclaration(parent) ? parent.name : undefined;
}
