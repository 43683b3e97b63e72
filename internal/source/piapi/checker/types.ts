// Tells Pi's types from all others, and names them in a way that holds across Pi's releases.

import * as ts from "typescript/ast";
import { type Checker, type Program, type Symbol, SymbolFlags, type Type, TypeFlags } from "typescript/sync";
import { packageRoot, piRoot, type Request } from "./protocol.ts";
import { literalName } from "./syntax.ts";

export function declaredByPi(symbol: Symbol | undefined): boolean {
  return symbol?.declarations[0]?.path.startsWith(piRoot) ?? false;
}

export function isUntyped(type: Type): boolean {
  return (type.flags & (TypeFlags.Any | TypeFlags.Unknown)) !== 0;
}

export function isClass(type: Type): boolean {
  return ((type.getSymbol()?.flags ?? 0) & SymbolFlags.Class) !== 0;
}

export function isOptional(symbol: Symbol): boolean {
  return (symbol.flags & SymbolFlags.Optional) !== 0;
}

/** Returns a function that computes its result once for each key. */
export function once<K, V>(compute: (key: K) => V): (key: K) => V {
  const known = new Map<K, V>();
  return (key) => {
    if (!known.has(key)) known.set(key, compute(key));
    return known.get(key) as V;
  };
}

/** Each question to the compiler crosses to another process, so the answers are kept. */
export class PiTypes {
  readonly checker: Checker;
  private readonly program: Program;
  private readonly modules: Request["modules"];

  constructor(program: Program, request: Request) {
    this.checker = program.getProject().checker;
    this.program = program;
    this.modules = request.modules;
  }

  /** Returns the alternatives of a type, without null and undefined. */
  readonly sides = once((type: Type): readonly Type[] =>
    (type.isUnionType() ? type.getTypes() : [type]).filter((side) => !(side.flags & (TypeFlags.Null | TypeFlags.Undefined))),
  );

  readonly members = once((type: Type) => new Map(type.getProperties().map((symbol) => [symbol.name, symbol])));

  /** Returns the name of an object type that Pi declares, or "" for any other type. */
  readonly owner = once((type: Type): string => {
    if (!(type.flags & (TypeFlags.Object | TypeFlags.Union | TypeFlags.Intersection))) return "";
    const alias = type.getAliasSymbol();
    if (alias && declaredByPi(alias)) return alias.name;
    if (type.isUnionType() || type.isIntersectionType()) {
      const owners = (type.isUnionType() ? this.sides(type) : type.getTypes()).map(this.owner);
      return owners.includes("") ? "" : (owners[0] ?? "");
    }
    const symbol = type.getSymbol();
    if (!symbol || !declaredByPi(symbol) || symbol.flags & SymbolFlags.ValueModule) return "";
    if (symbol.flags & SymbolFlags.Interface) return symbol.name;
    if (symbol.flags & SymbolFlags.Class) return type.isTypeReference() ? symbol.name : `typeof ${symbol.name}`;
    const declaration = symbol.declarations[0]?.resolve();
    return declaration ? pathOf(declaration) : "";
  });

  /** Reports whether a type may have members that the compiler cannot list. */
  readonly isOpen = once((type: Type): boolean => {
    if (type.flags & TypeFlags.Instantiable || type.getStringIndexType()) return true;
    if (type.isIntersectionType()) return type.getTypes().some(this.isOpen);
    // Pi's dependencies are left out of the program, so a base type from one of them is unknown.
    return (type.getSymbol()?.declarations ?? []).some((handle) => {
      const node = handle.resolve();
      const clauses = node && (ts.isClassDeclaration(node) || ts.isInterfaceDeclaration(node)) ? (node.heritageClauses ?? []) : [];
      return clauses.some((clause) => clause.types.map((base) => this.checker.getTypeAtLocation(base)).some((base) => isUntyped(base) || this.isOpen(base)));
    });
  });

  /** Returns what a module that Pi supplies exports. */
  readonly exports = once((file: string): readonly Symbol[] => {
    const module = this.checker.getSymbolOfSourceFile(file);
    return module ? this.checker.getExportsOfModule(module) : [];
  });

  target(symbol: Symbol): Symbol {
    return symbol.flags & SymbolFlags.Alias ? this.checker.getAliasedSymbol(symbol) : symbol;
  }

  private readonly symbolAt = once((name: ts.Node) => {
    const symbol = this.checker.getSymbolAtLocation(name);
    return symbol && this.target(symbol);
  });

  /** Reports whether a name stands for something that Pi exports. */
  isExport(name: ts.Node): boolean {
    return declaredByPi(this.symbolAt(name));
  }

  /** Returns the place where the package declares a name. */
  ownDeclaration(name: ts.Node): ts.Node | undefined {
    const handle = this.symbolAt(name)?.valueDeclaration;
    return handle?.path.startsWith(packageRoot) ? handle.resolve() : undefined;
  }

  /** Reports whether a type always has a function of that name. */
  isMethod(type: Type, member: string): boolean {
    return this.sides(type).some((side) => {
      const symbol = this.members(side).get(member);
      return symbol && !isOptional(symbol) && this.checker.getTypeOfSymbol(symbol).getCallSignatures().length > 0;
    });
  }

  /** Returns the names of the events that this Pi emits. */
  readonly events = once((): ReadonlySet<string> => {
    const file = this.program.getSourceFileNames().find((name) => name.endsWith("/pi-coding-agent/dist/core/extensions/types.d.ts"));
    const text = file ? (this.program.getSourceFile(file)?.text ?? "") : "";
    return new Set(Array.from(text.matchAll(/\bon\(event: "([^"]+)"/g), (match) => match[1]));
  }) as () => ReadonlySet<string>;

  /** Returns Pi's classes and interfaces that have a member and can stand where a type is declared. */
  subtypesWith(type: Type, member: string): Type[] {
    const owner = this.owner(type);
    return this.exportedTypes().filter((other) => this.owner(other) !== owner && this.members(other).has(member) && this.checker.isTypeAssignableTo(other, type));
  }

  private readonly exportedTypes = once((): Type[] => {
    const exported = new Set(Object.values(this.modules).flatMap(this.exports));
    const symbols = new Set(Array.from(exported, (symbol) => this.target(symbol)));
    return [...symbols].filter((symbol) => symbol.flags & (SymbolFlags.Class | SymbolFlags.Interface)).map((symbol) => this.checker.getDeclaredTypeOfSymbol(symbol));
  }) as () => Type[];
}

/** Names a type that has no name by its place, as in `ExtensionAPI.sendMessage.options`. */
function pathOf(declaration: ts.Node): string {
  const names: string[] = [];
  for (let node = declaration; !ts.isSourceFile(node); node = node.parent) names.unshift(literalName((node as { name?: ts.Node }).name));
  return names.filter(Boolean).join(".");
}
