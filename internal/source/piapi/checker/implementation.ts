// Reads the JavaScript beside Pi's declarations. A declaration says what Pi asks for, and only the code says whether it minds.
// The compiler that builds Pi indents evenly, so a function's text can be cut out without parsing the file.

import { existsSync, readFileSync } from "node:fs";
import * as ts from "typescript/ast";
import type { Request } from "./protocol.ts";
import { literalName } from "./syntax.ts";
import { once } from "./types.ts";

export class Implementation {
  private readonly mounts: Request["mounts"];

  constructor(request: Request) {
    this.mounts = request.mounts;
  }

  /** Returns the first member that a method takes from `this`, or "" if it works without its object. */
  memberOfThis(method: ts.Node): string {
    const isBound = this.textOf(method.parent).includes(`this.${nameOf(method)}.bind(this)`);
    return isBound ? "" : (/\bthis\.(#?\w+)/.exec(this.textOf(method))?.[1] ?? "");
  }

  /** Reports whether a function takes something from a parameter or an option, or makes a path of it, and never tests it. */
  reliesOn(fn: ts.Node, name: string, value: "null" | "undefined"): boolean {
    // A constructor keeps what it gets for the methods.
    const text = this.textOf(ts.isConstructorDeclaration(fn) ? fn.parent : fn);
    const it = String.raw`(?<![\w.])(?:\w+\.)?${name.replace(/\W/g, ".")}\b`;
    const tested = String.raw`${it}\s*(\?|\|\||&&|[!=]==?\s*${value})|(!|typeof |if \(|&& |isArray\()${it}(?![.([])`;
    const defaulted = value === "undefined" && new RegExp(String.raw`[{(,]\s*${it} = `).test(text);
    const used = String.raw`${it}(\.\w|\[)|(\bof |\b(join|resolve|resolvePath)\()${it}`;
    return !defaulted && !new RegExp(tested).test(text) && new RegExp(used).test(text);
  }

  /** Returns the code of a class, a method or a function, without comments, or "". */
  private readonly textOf = once((declaration: ts.Node): string => {
    const name = nameOf(declaration);
    const cut = (text: string, start: string, indent: string) =>
      new RegExp(String.raw`^${indent}${start}.*\{\n[^]*?^${indent}\}`, "m").exec(text)?.[0] ?? "";
    if (ts.isMethodDeclaration(declaration)) return cut(this.textOf(declaration.parent), String.raw`(static |async )*${name}\(`, "    ");
    if (!ts.isClassDeclaration(declaration) && !ts.isFunctionDeclaration(declaration)) return "";
    return cut(this.fileBeside(declaration.getSourceFile().fileName), String.raw`(export |async )*(class|function) ${name}\b`, "");
  });

  private readonly fileBeside = once((declarations: string): string => {
    const mount = Object.keys(this.mounts).find((path) => declarations.startsWith(`${path}/`));
    const file = mount && this.mounts[mount] + declarations.slice(mount.length).replace(/\.d\.ts$/, ".js");
    return file && existsSync(file) ? readFileSync(file, "utf8").replace(/^\s*(\/\/|\/?\*).*\n/gm, "") : "";
  });
}

function nameOf(declaration: ts.Node): string {
  return literalName((declaration as { name?: ts.Node }).name).replace(/\W/g, ".");
}
