// The files that the package's own code writes.

import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { resolve } from "node:path";
import { packageSite } from "./state.ts";
import { wrap } from "./wrap.ts";

/** Which argument of each function is the path that it writes. */
const targets = { writeFile: 0, appendFile: 0, createWriteStream: 0, mkdir: 0, rename: 1, copyFile: 1 };
const maxWrites = 20;

/** The place of the first write to each path. */
const written = new Map<string, string>();

export function watchWrites(): void {
  for (const [name, position] of Object.entries(targets)) {
    for (const [owner, method] of [[fs, name], [fs, `${name}Sync`], [fs.promises, name]] as [Record<string, (...args: unknown[]) => unknown>, string][] & [object, string][]) {
      if (!(method in owner)) continue;
      wrap(owner, method, (proceed, _owner, ...args) => {
        const path = args[position];
        const site = typeof path === "string" && written.size < maxWrites && !written.has(resolve(path)) && packageSite("caller");
        if (site) written.set(resolve(path), site);
        return proceed();
      });
    }
  }
  syncBuiltinESMExports();
}

/** Returns the writes since the last call. */
export function newWrites(): object[] {
  const writes = [...written].map(([path, site]) => ({ path, site, size: sizeOf(path) }));
  written.clear();
  return writes;
}

function sizeOf(path: string): number {
  try {
    const stats = fs.statSync(path);
    return stats.isFile() ? stats.size : 0;
  } catch {
    return 0;
  }
}
