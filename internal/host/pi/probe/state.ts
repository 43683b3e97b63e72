// The parts of the running Pi that the probe has got hold of. This module imports no other of the probe's.

import { realpathSync } from "node:fs";
import type { Extension, ExtensionRuntime, InteractiveMode, Loader, Session } from "./types.ts";

interface Current {
  /** The real folder of the package, or "". */
  packageDir: string;
  /** Pi is running the extensions' factories. */
  loading: boolean;
  session?: Session;
  loader?: Loader;
  runtime?: ExtensionRuntime;
  /** There is none outside a terminal. */
  terminal?: InteractiveMode;
}

export const current: Current = { packageDir: "", loading: true };

export function loadedExtensions(): Extension[] {
  return current.loader?.getExtensions().extensions ?? [];
}

const standIns = new Map<string, string>();

/** Has all that an extension does count as another file's doing. */
export function standFor(extension: string, file: string): void {
  standIns.set(realpathSync(extension), file);
}

/** Pi reaches a package through links. Its real path says which package a file belongs to. */
export function real(path: string | undefined): string {
  try {
    const resolved = path ? realpathSync(path) : "";
    return standIns.get(resolved) ?? resolved;
  } catch {
    return path ?? "";
  }
}

export function inPackage(realPath: string): boolean {
  return current.packageDir !== "" && realPath.startsWith(current.packageDir);
}

const owners = new Map<string, boolean>();

const framePlace = /(\/[^()\n]*|[A-Z]:\\[^()\n]*|node:[\w/]+):(\d+):(\d+)\)?$/gm;

function realOf(fileOfFrame: string): string {
  return real(decodeURI(fileOfFrame.replace(/^\/+/, "/")));
}

function isOwn(file: string): boolean {
  if (!owners.has(file)) owners.set(file, inPackage(realOf(file)));
  return owners.get(file) === true;
}

/** Returns the files of a stack's frames outside the probe, the innermost first. */
function filesOf(stack = ""): string[] {
  const frames = stack.replace(/^.*probe\.mjs.*$/gm, "").matchAll(framePlace);
  return [...frames].map(([, file = ""]) => file);
}

/** Reports whether the innermost frame outside the probe is the package's. */
export function calledByPackage(): boolean {
  return isOwn(filesOf(new Error().stack)[0] ?? "");
}

/** Returns the stack if the package is in it: anywhere, or as the caller of Node's own modules. */
export function packageSite(where: "anywhere" | "caller"): string | undefined {
  const { stack } = new Error();
  const files = filesOf(stack).filter((file) => !file.startsWith("node:"));
  return files.slice(0, where === "caller" ? 1 : undefined).some(isOwn) ? stack : undefined;
}

/** Returns the innermost frame of a stack that is the package's. */
export function callerInPackage(stack = ""): { file: string; line: number; column: number } | undefined {
  const [, file, line, column] = [...stack.matchAll(framePlace)].find((frame) => isOwn(frame[1])) ?? [];
  return file ? { file: realOf(file), line: Number(line), column: Number(column) } : undefined;
}
