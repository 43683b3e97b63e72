// What the package asks its world for: variables that are not set, programs, outside hosts, and the user's files.

import programs from "node:child_process";
import fs from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, dirname, resolve } from "node:path";
import { isLoopback } from "./route.ts";
import { inPackage, packageSite } from "./state.ts";
import { wrap } from "./wrap.ts";

type Functions = Record<string, (...args: unknown[]) => unknown>;

interface Want {
  kind: "variable" | "program" | "host" | "file" | "folder" | "path";
  name: string;
  found: boolean;
  site: string;
}

interface Fetched {
  host: string;
  method: string;
  path: string;
}

const [wants, fetched] = [new Map<string, Want>(), new Map<string, Fetched>()];
const commands = new Set<string>();
const most = 50;
let noting = false;

function note(kind: Want["kind"], name: string, where: "anywhere" | "caller", isThere = (): boolean => false): void {
  // Making a stack may read a variable or a file too.
  if (noting || wants.size >= most || wants.has(kind + name)) return;
  noting = true;
  const site = packageSite(where);
  if (site) wants.set(kind + name, { kind, name, found: isThere(), site });
  noting = false;
}

export function watchAsking(): void {
  watchVariables();
  watchPrograms();
  watchFiles();
}

function watchVariables(): void {
  // Only the read of a variable that is not set gets as far as the prototype.
  const unset = new Proxy(Object.getPrototypeOf(process.env) as object, {
    get(target, name, receiver): unknown {
      if (typeof name === "string" && /^[A-Z]\w+$/.test(name)) note("variable", name, "caller");
      return Reflect.get(target, name, receiver);
    },
  });
  // Bun's process.env overflows the stack with a proxy as its prototype.
  if (!process.versions.bun) Reflect.setPrototypeOf(process.env, unset);
}

function watchPrograms(): void {
  for (const name of ["spawn", "spawnSync", "execSync", "execFile", "execFileSync"]) {
    wrap(programs as unknown as Functions, name, (proceed, _programs, program, args) => {
      const line = [program, ...(Array.isArray(args) ? (args as unknown[]) : [])].map(String).join(" ");
      const command = /^\s*(?:\S*sh -\w*c )?(?:which |command -v )?(\w[\w.-]*)(\s|$)/.exec(line)?.[1];
      if (commands.size < most && packageSite("anywhere")) commands.add(line);
      if (command) note("program", command, "anywhere");
      return proceed();
    });
  }
}

/** What each function of fs takes its path for. */
const readers = { readFile: "file", createReadStream: "file", readdir: "folder", exists: "path", access: "path", stat: "path", lstat: "path" } as const;

function watchFiles(): void {
  const [ofUser, onPath] = [[homedir(), process.cwd()], (process.env.PATH ?? "").split(delimiter)];
  for (const [name, kind] of Object.entries(readers)) {
    for (const [owner, method] of [[fs, name], [fs, `${name}Sync`], [fs.promises, name]] as [Functions, string][] & [object, string][]) {
      if (!(method in owner)) continue;
      wrap(owner, method, (proceed, _owner, given) => {
        const path = typeof given === "string" ? resolve(given) : "";
        if (path === "" || path.includes("node_modules") || inPackage(path)) return proceed();
        if (onPath.includes(dirname(path))) note("program", basename(path), "caller");
        else if (ofUser.some((folder) => path.startsWith(folder))) note(kind, path, "anywhere", () => !isMissing(path));
        return proceed();
      });
    }
  }
}

/** A path that cannot be made, as below a file, is not missing. */
function isMissing(path: string): boolean {
  for (let above = path; !fs.existsSync(above); above = dirname(above)) {
    if (fs.existsSync(dirname(above))) return basename(path).length < 200 && !path.includes("\0") && fs.statSync(dirname(above)).isDirectory();
  }
  return false;
}

export function noteFetch(input: string | URL | Request, init?: RequestInit): void {
  const [address, method] = input instanceof Request ? [input.url, input.method] : [String(input), "GET"];
  if (!URL.canParse(address) || isLoopback(address) || fetched.size >= most) return;
  const request = { host: new URL(address).hostname, method: (init?.method ?? method).toUpperCase(), path: new URL(address).pathname };
  fetched.set(JSON.stringify(request), request);
  note("host", request.host, "anywhere");
}

/** Returns what has been asked for since the last call. */
export function newlyAsked(): { wanted: Want[]; fetched: Fetched[]; commands: string[] } {
  const asked = { wanted: [...wants.values()], fetched: [...fetched.values()], commands: [...commands] };
  for (const list of [wants, fetched, commands]) list.clear();
  return asked;
}
