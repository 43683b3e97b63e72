// Checks each member that the code reads from one of Pi's objects.

import * as ts from "typescript/ast";
import { type Type, TypeFlags } from "typescript/sync";
import type { Code, File } from "./code.ts";
import type { Guards } from "./guards.ts";
import { isHidden } from "./hidden.ts";
import { outcomes } from "./outcome.ts";
import type { Mismatch, Result, Use } from "./protocol.ts";
import { type Access, asAccess, bare, isCall, label, siteOf, wrapped } from "./syntax.ts";
import { declaredByPi, isClass, isOptional, isUntyped } from "./types.ts";

export function checkMembers(file: File, code: Code, guards: Guards, result: Result): void {
  code.fetchTypes(file.accesses.map(({ receiver }) => receiver));
  const listed = new Set<string>();
  for (const access of file.accesses) {
    const { node, member } = access;
    const type = code.typeOf(access.receiver);
    const owner = code.pi.owner(type);
    if (!owner || member in Function.prototype) continue;
    const use = (): Use => ({ ...siteOf(access.name), name: label(node), owner, member });
    const kind = mismatchOf(access, type, code);
    if (kind) {
      const consequence = guards.consequence(node, member, kind.kind === "partial");
      // An author who casts in order to read a member knows that it may be absent.
      if (consequence && (consequence.throws || !kind.cast)) result.mismatches.push({ ...use(), ...consequence, ...kind });
      else if (kind.kind === "member" && isHidden(node, member, code) && guards.of(node, member, false) === "none") result.mismatches.push({ ...use(), ...kind, hidden: true });
    } else if (!listed.has(`${owner}.${member}`) && isRequired(type, member, code)) {
      const consequence = guards.consequence(node, member);
      if (!consequence || consequence.caught) continue;
      listed.add(`${owner}.${member}`);
      result.uses.push(use());
    }
  }
}

/** Reports whether the declarations promise a member. Code that reads an optional one has to allow for its absence anyway. */
function isRequired(type: Type, member: string, code: Code): boolean {
  return code.pi.sides(type).every((side) => {
    const symbol = code.pi.members(side).get(member);
    return symbol !== undefined && !isOptional(symbol);
  });
}

type Difference = Pick<Mismatch, "kind" | "known" | "cast" | "unnarrowed"> & { owner?: string };

function mismatchOf(access: Access, type: Type, code: Code): Difference | undefined {
  const { pi } = code;
  const { member, receiver } = access;
  const sides = pi.sides(type);
  const lacking = sides.filter((side) => !pi.members(side).has(member));
  if (lacking.length === 0) return isUncallable(access, code) ? { kind: "uncallable" } : undefined;
  if (lacking.some(pi.isOpen) || isAssigned(member, code)) return undefined;
  const exact = comesFromPi(receiver, code);
  if (lacking.length < sides.length) return { kind: "partial", owner: unionName(type, code), unnarrowed: exact && isUnnarrowed(receiver, type, code) };
  // An object may be of a class that has more than its interface says. A type that the author chose may also be a base of the real one.
  const fits = (subtype: Type) => !exact || isClass(subtype);
  if (sides.some((side) => pi.subtypesWith(side, member).some(fits))) return undefined;
  const known = new Set(sides.flatMap((side) => [...pi.members(side).keys()]));
  return { kind: "member", known: [...known], cast: isUntyped(code.declaredType(receiver)) };
}

/**
 * Returns the name that stands for a whole union and for none of its forms, or "". Under a
 * form's name, an older Pi's index would make it seem that every form once had the member.
 */
function unionName(union: Type, { pi }: Code): string {
  const name = pi.owner(union);
  return pi.sides(union).some((side) => pi.owner(side) === name) ? "" : name;
}

/** Reports whether the package sets a member of that name on one of Pi's objects, which then has it. */
function isAssigned(member: string, code: Code): boolean {
  return code.references(member).some(({ parent }) => {
    const access = asAccess(parent);
    if (!access || outcomes(parent, code)[0]?.effect !== "written") return false;
    const type = code.typeOf(access.receiver);
    return isUntyped(type) || code.pi.owner(type) !== "";
  });
}

/** Reports whether a receiver is a parameter of a function that is written in an argument, and takes its type from there. */
function comesFromPi(receiver: ts.Node, code: Code): boolean {
  const parameter = ts.isObjectBindingPattern(receiver) ? receiver.parent : ts.isIdentifier(bare(receiver)) ? code.pi.ownDeclaration(bare(receiver)) : undefined;
  if (!parameter || !ts.isParameterDeclaration(parameter)) return false;
  let holder: ts.Node = parameter.parent.parent;
  while (ts.isPropertyAssignment(holder) || ts.isObjectLiteralExpression(holder)) holder = holder.parent;
  return isCall(holder) && declaredByPi(code.declaredType(holder.expression).getSymbol());
}

function isUnnarrowed(receiver: ts.Node, type: Type, code: Code): boolean {
  const parameter = ts.isIdentifier(receiver) ? code.pi.ownDeclaration(receiver) : receiver;
  return parameter !== undefined && code.declaredType(parameter) === type;
}

function isUncallable({ node }: Access, code: Code): boolean {
  const callee = wrapped(node);
  if (!ts.isCallExpression(callee.parent) || callee.parent.expression !== callee) return false;
  const sides = code.pi.sides(code.declaredType(node));
  return sides.length > 0 && sides.every((side) => (side.flags & TypeFlags.Primitive || code.pi.owner(side)) && side.getCallSignatures().length === 0);
}
