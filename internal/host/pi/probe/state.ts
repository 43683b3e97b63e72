// The parts of the running Pi that the probe has got hold of. This module imports no other of the probe's.

import { realpathSync } from "node:fs";
import type { Extension, ExtensionRuntime, InteractiveMode, Loader, Session } from "./types.ts";

interface Current {
  /** The real folder of the package, or "". */
  packageDir: string;
  session?: Session;
  loader?: Loader;
  runtime?: ExtensionRuntime;
  /** There is none outside a terminal. */
  terminal?: InteractiveMode;
}

export const current: Current = { packageDir: "" };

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

/** Reports whether the innermost frame outside the probe is the package's. */
export function calledByPackage(): boolean {
  const frames = new Error().stack?.replace(/^.*probe\.mjs.*$/gm, "") ?? "";
  const caller = /(\/[^()\n]*|[A-Z]:\\[^()\n]*|node:[\w/]+):\d+:\d+\)?$/m.exec(frames)?.[1] ?? "";
  if (!owners.has(caller)) owners.set(caller, inPackage(real(decodeURI(caller.replace(/^\/+/, "/")))));
  return owners.get(caller) === true;
}
