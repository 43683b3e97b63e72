// The part of a package that can touch Pi's types, with its syntax and the types of its expressions.

import { posix } from "node:path";
import * as ts from "typescript/ast";
import type { Program, Type } from "typescript/sync";
import { Implementation } from "./implementation.ts";
import type { Request } from "./protocol.ts";
import { type Access, asAccess, bare, type Call, descendants, isCall, isReference, literalName } from "./syntax.ts";
import { isUntyped, once, PiTypes } from "./types.ts";

/** The objects that Pi hands to extensions. The probe lists the members that each really has. */
export const hostTypes = new Set([
  "ExtensionAPI",
  "ExtensionContext",
  "ExtensionCommandContext",
  "ExtensionToolContext",
  "ExtensionUIContext",
  "ReadonlySessionManager",
  "ModelRegistry",
  "Theme",
]);

export interface File {
  source: ts.SourceFile;
  nodes: ts.Node[];
  accesses: Access[];
  calls: Call[];
}

export class Code {
  readonly pi: PiTypes;
  readonly implementation: Implementation;
  readonly files: File[];
  readonly modules: Request["modules"];
  private readonly types = new Map<ts.Node, Type>();

  constructor(program: Program, request: Request, paths: string[]) {
    this.pi = new PiTypes(program, request);
    this.implementation = new Implementation(request);
    this.modules = request.modules;
    this.files = paths.flatMap((path) => program.getSourceFile(path) ?? []).map(parts);
  }

  /** Asks for the types of many nodes in one request. */
  fetchTypes(nodes: ts.Node[]): void {
    const wanted = [...new Set(nodes)].filter((node) => !this.types.has(node));
    if (wanted.length > 0) this.pi.checker.getTypeAtLocation(wanted).forEach((type, i) => this.types.set(wanted[i], type));
  }

  declaredType(node: ts.Node): Type {
    this.fetchTypes([node]);
    return this.types.get(node) as Type;
  }

  /** Returns an expression's type. One of the hostTypes keeps its type through a cast to `any`. */
  typeOf(node: ts.Node): Type {
    const declared = this.declaredType(node);
    if (!isUntyped(declared)) return declared;
    const inner = bare(node);
    const hidden = inner === node ? this.memberType(asAccess(node)) : this.typeOf(inner);
    return hidden && this.isHost(hidden) ? hidden : declared;
  }

  private memberType(access: Access | undefined): Type | undefined {
    const receiver = access && this.typeOf(access.receiver);
    return receiver && this.isHost(receiver) ? this.pi.checker.getTypeOfPropertyOfType(receiver, access.member) : undefined;
  }

  isHost(type: Type): boolean {
    return hostTypes.has(this.pi.owner(type));
  }

  /** Reports whether an access is to one of Pi's types, no side of which has the member. */
  lacks({ receiver, member }: Access): boolean {
    const type = this.typeOf(receiver);
    return this.pi.owner(type) !== "" && !this.pi.sides(type).some((side) => this.pi.members(side).has(member));
  }

  /** Returns the event that a call of `pi.on` is for: "" if that is computed, and undefined for another call. */
  eventOf(call: Call): string | undefined {
    const callee = asAccess(bare(call.expression));
    if (callee?.member !== "on" || this.pi.owner(this.typeOf(callee.receiver)) !== "ExtensionAPI") return undefined;
    const event = call.arguments?.[0];
    return event && ts.isStringLiteralLikeNode(event) ? event.text : "";
  }

  /** Returns the identifiers with a name that stand for a value, in all files. */
  references(name: string): ts.Identifier[] {
    return this.identifiers().get(name)?.filter(isReference) ?? [];
  }

  private readonly identifiers = once(() => {
    const byName = new Map<string, ts.Identifier[]>();
    for (const node of this.files.flatMap((file) => file.nodes).filter(ts.isIdentifier)) {
      const same = byName.get(literalName(node));
      if (same) same.push(node);
      else byName.set(node.text, [node]);
    }
    return byName;
  }) as () => Map<string, ts.Identifier[]>;
}

// A file that has not changed keeps its tree from one program to the next.
const parts = once((source: ts.SourceFile): File => {
  const nodes = descendants(source);
  return { source, nodes, accesses: nodes.flatMap((node) => asAccess(node) ?? []), calls: nodes.filter(isCall) };
});

const specifierPattern = /\b(?:from|import|require)\s*\(?\s*["']([^"'\n]+)["']/g;

/** Returns the files that Pi's types can get into: the entries, and those that import them directly or through others. */
export function filesTouchingPi(request: Request, texts: Map<string, string>): string[] {
  const stem = (path: string) => path.replace(/(\.d)?\.[cm]?[jt]sx?$/, "").replace(/\/(index)?$/, "");
  const importers = new Map<string, string[]>();
  const touching = new Set(request.entries.map(stem));
  for (const [path, text] of texts) {
    for (const [, specifier] of text.matchAll(specifierPattern)) {
      const library = specifier.split("/", specifier.startsWith("@") ? 2 : 1).join("/");
      if (specifier.startsWith(".")) {
        const imported = stem(posix.join(path, "..", specifier));
        importers.set(imported, [...(importers.get(imported) ?? []), stem(path)]);
      } else if (specifier in request.modules || specifier.startsWith("#") || `/node_modules/${library}/package.json` in request.mounts) {
        touching.add(stem(path));
      }
    }
  }
  // A set's iterator visits what is added meanwhile.
  for (const path of touching) importers.get(path)?.forEach((importer) => touching.add(importer));
  return request.files.filter((path) => touching.has(stem(path)));
}
