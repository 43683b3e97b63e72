// The parts of the running Pi that the probe has got hold of. This module imports no other of the probe's.

import { realpathSync } from "node:fs";
import { isAbsolute } from "node:path";
import { fileURLToPath } from "node:url";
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

/** Under the kernel's seal each part of a path costs a round trip to piverify, and the same few paths come up in every step. */
const realPaths = new Map<string, string>();

/** Pi reaches a package through links. Its real path says which package a file belongs to. */
export function real(path = ""): string {
  if (!isAbsolute(path)) return path; // Pi's own extensions have names such as <inline>.
  try {
    const resolved = realPaths.get(path) ?? realpathSync(path);
    realPaths.set(path, resolved);
    return standIns.get(resolved) ?? resolved;
  } catch {
    return path;
  }
}

export function inPackage(realPath: string): boolean {
  return current.packageDir !== "" && realPath.startsWith(current.packageDir);
}

const owners = new Map<string, boolean>();

const framePlace = /((?:file:\/\/|\b[A-Za-z]:)?[\\/][^()\n]*|node:[\w/]+):(\d+):(\d+)\)?$/gm;

function realOf(fileOfFrame: string): string {
  try {
    return real(fileOfFrame.startsWith("file:") ? fileURLToPath(fileOfFrame) : fileOfFrame);
  } catch {
    return fileOfFrame;
  }
}

function isOwn(file: string): boolean {
  if (!owners.has(file)) owners.set(file, inPackage(realOf(file)));
  return owners.get(file) === true;
}

/**
 * Returns the files of the innermost frames outside the probe. Pi reads files and variables thousands of times
 * in a step, and making the text of a stack for each would cost more than the step.
 */
function callers(frames: number): string[] {
  const { stackTraceLimit } = Error;
  const prepare: unknown = Reflect.get(Error, "prepareStackTrace");
  Error.stackTraceLimit = frames;
  Error.prepareStackTrace = (_error, sites) => sites.map((site) => site.getFileName() ?? "");
  const files = new Error().stack as unknown as string[];
  Object.assign(Error, { stackTraceLimit, prepareStackTrace: prepare });
  return files.filter((file) => file !== "" && !file.endsWith("probe.mjs"));
}

/** The caller is mostly among the near frames. */
const [near, far] = [10, 30];

/** Reports whether the innermost frame outside the probe is the package's. */
export function calledByPackage(): boolean {
  return isOwn(callers(near)[0] ?? "");
}

/** Returns the stack if the package is in it: anywhere, or as the caller of Node's own modules. */
export function packageSite(where: "anywhere" | "caller"): string | undefined {
  const caller = (frames: number): string | undefined => callers(frames).find((file) => !file.startsWith("node:"));
  const isThere = where === "caller" ? isOwn(caller(near) ?? caller(far) ?? "") : callers(far).some(isOwn);
  return isThere ? new Error().stack : undefined;
}

/** Returns the innermost frame of a stack that is the package's. */
export function callerInPackage(stack = ""): { file: string; line: number; column: number } | undefined {
  const [, file, line, column] = [...stack.matchAll(framePlace)].find((frame) => isOwn(frame[1])) ?? [];
  return file ? { file: realOf(file), line: Number(line), column: Number(column) } : undefined;
}
