// Puts the sandbox's own copies in the place of folders that everyone shares, such as /tmp.

import fs from "node:fs";
import { isAbsolute, normalize } from "node:path";
import { limits } from "./seal_base.ts";
import { pathOf } from "./seal_files.ts";

const folders = Object.entries(limits.moves.folders ?? {});
const takesTwoPaths = /^(copyFile|cp|link|rename|symlink)(Sync)?$/;
const listsFolder = /^(opendir|readdir|watch)(Sync)?$/;

/** Returns where a file really lies. A shared folder itself is moved only to be listed, since the way to the sandbox leads through it. */
export function moved<T>(file: T, listed = false): T | string {
  const given = pathOf(file);
  const path = given && isAbsolute(given) ? `${normalize(given)}/` : "";
  for (const [shared, own] of folders) {
    if (!path.startsWith(`${shared}/`)) continue;
    const rest = path.slice(shared.length, -1);
    const entry = rest.split("/")[1];
    if (entry ? !limits.moves.except?.includes(`${shared}/${entry}`) : listed) return own + rest;
  }
  return file;
}

/** Has a method take its first arguments as paths that may have moved. */
export function movePaths(owner: object, name: string, positions: number[]): void {
  const methods = owner as Record<string, (...args: unknown[]) => unknown>;
  const listed = listsFolder.test(name);
  methods[name] = new Proxy(methods[name], {
    apply: (method, self, args: unknown[]) => method.apply(self, args.map((arg, n) => (positions.includes(n) ? moved(arg, listed) : arg))),
  });
}

export function moveFiles(): void {
  if (folders.length === 0) return;
  for (const owner of [fs, fs.promises, fs.realpath, fs.realpathSync]) {
    // The first argument of each function is a path or a descriptor.
    for (const name of Object.keys(owner).filter((name) => /^[a-z]/.test(name) && typeof Reflect.get(owner, name) === "function")) {
      movePaths(owner, name, takesTwoPaths.test(name) ? [0, 1] : [0]);
    }
  }
}
