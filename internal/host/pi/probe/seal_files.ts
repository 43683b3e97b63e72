// Refuses changes to files outside the sandbox.

import fs from "node:fs";
import { devNull } from "node:os";
import { basename, dirname, isAbsolute, join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { limits, note, refusal } from "./seal_base.ts";
import { wrap } from "./wrap.ts";

let writable: string[] = [];
let open: string[] = [];
const streams = [devNull, "/dev/stdout", "/dev/stderr"];

type Check = (call: string, ...args: unknown[]) => void;

/** For a call that changes a link itself, and not what it leads to. */
const checkEntry: Check = (call, path) => checkWrite(call, path, false);
const checkTarget: Check = (call, path) => checkWrite(call, path);
const checkDestination: Check = (call, _from, to) => checkWrite(call, to);
const checkBoth: Check = (call, from, to) => [from, to].forEach((path) => checkEntry(call, path));
const checkRemoval: Check = (call, path) => exists(path) && checkEntry(call, path);

/** By the name that a function has with a callback and in fs.promises. Streams go through open. */
const checks: Record<string, Check> = {
  appendFile: checkTarget,
  chmod: checkTarget,
  chown: checkTarget,
  copyFile: checkDestination,
  cp: checkDestination,
  lchmod: checkEntry,
  lchown: checkEntry,
  link: checkBoth,
  lutimes: checkEntry,
  mkdir: (call, path) => exists(path) || checkEntry(call, path),
  mkdtemp: checkPrefix,
  mkdtempDisposable: checkPrefix,
  open: (call, path, flags) => opensToWrite(flags) && checkWrite(call, path),
  readFile: (call, path, options) => opensToWrite((options as { flag?: unknown } | undefined)?.flag) && checkWrite(call, path),
  rename: checkBoth,
  rm: checkRemoval,
  rmdir: checkRemoval,
  symlink: (call, _target, path) => checkEntry(call, path),
  truncate: checkTarget,
  unlink: checkRemoval,
  utimes: checkTarget,
  writeFile: checkTarget,
};

export function sealFiles(): void {
  [writable, open] = [limits.write, limits.open].map((trees) => trees.map((tree) => real(tree, true)));
  for (const [call, check] of Object.entries(checks)) {
    guard(fs, `${call}Sync`, (args) => check(call, ...args), (error) => {
      throw error;
    });
    guard(fs, call, (args) => check(call, ...args), (error, args) => process.nextTick(args.at(-1) as () => void, error));
    guard(fs.promises, call, (args) => check(call, ...args), (error) => Promise.reject(error));
  }
}

/** Has a function, if this Node has it, fail in its own manner where check throws. */
function guard(owner: object, name: string, check: (args: unknown[]) => void, fail: (error: Error, args: unknown[]) => unknown): void {
  const functions = owner as Record<string, (...args: unknown[]) => unknown>;
  if (!functions[name]) return;
  wrap(functions, name, (proceed, _owner, ...args) => {
    try {
      check(args);
    } catch (error) {
      return fail(error as Error, args);
    }
    return proceed();
  });
}

/** Throws if file is a path outside the sandbox. A descriptor was checked when it was opened. */
export function checkWrite(call: string, file: unknown, follow = true): void {
  const path = pathOf(file);
  if (path === undefined || (follow && streams.includes(path)) || canWrite(path, follow)) return;
  note("write", real(path, follow));
  throw Object.assign(refusal("EACCES", `a write outside it, ${call} '${path}'`), { syscall: call, path });
}

export function canWrite(path: string, follow: boolean): boolean {
  const target = real(path, follow);
  const holds = (tree: string): boolean => target === tree || target.startsWith(tree + sep);
  return writable.some(holds) || (open.some(holds) && !limits.moves.except?.some(holds));
}

function checkPrefix(call: string, prefix: unknown): void {
  checkEntry(call, `${pathOf(prefix) ?? ""}XXXXXX`);
}

function opensToWrite(flags: unknown): boolean {
  const { O_WRONLY, O_RDWR, O_CREAT, O_TRUNC } = fs.constants;
  return typeof flags === "number" ? (flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)) !== 0 : typeof flags === "string" && /[wa+]/.test(flags);
}

export function pathOf(file: unknown): string | undefined {
  if (typeof file === "string") return file;
  if (file instanceof Uint8Array) return Buffer.from(file).toString();
  return (file as URL | undefined)?.protocol === "file:" ? fileURLToPath(file as URL) : undefined;
}

function exists(file: unknown): boolean {
  return attempt(() => fs.lstatSync(file as string)) !== undefined;
}

/** Resolves the links in a path that need not exist. */
export function real(path: string, follow: boolean, linksLeft = 40): string {
  if (follow) {
    const resolved = attempt(() => fs.realpathSync.native(path));
    if (resolved) return resolved;
    // A write through a link that leads nowhere makes its target.
    const target = linksLeft > 0 && attempt(() => fs.readlinkSync(path));
    if (target) return real(isAbsolute(target) ? target : dirname(path) + sep + target, true, linksLeft - 1);
  }
  const parent = dirname(path);
  // With a separator at its end, a link's name means its target.
  if (!follow && (parent === path || /[\\/]$/.test(path))) return real(path, true, linksLeft);
  return parent === path ? path : join(real(parent, true, linksLeft), basename(path));
}

function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
