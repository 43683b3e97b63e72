// What the package asks its world for: variables that are not set, programs, and outside hosts.

import programs from "node:child_process";
import { isLoopback } from "./route.ts";
import { packageSite } from "./state.ts";
import { wrap } from "./wrap.ts";

interface Fetched {
  host: string;
  method: string;
  path: string;
}

const [variables, commands, fetched] = [new Set<string>(), new Set<string>(), new Map<string, Fetched>()];
const most = 50;

export function watchAsking(): void {
  // Only the read of a variable that is not set gets as far as the prototype.
  let looking = false;
  const unset = new Proxy(Object.getPrototypeOf(process.env) as object, {
    get(target, name, receiver): unknown {
      if (!looking && typeof name === "string" && /^[A-Z]\w+$/.test(name) && variables.size < most) {
        // Making a stack may read a variable too.
        looking = true;
        if (packageSite("caller")) variables.add(name);
        looking = false;
      }
      return Reflect.get(target, name, receiver);
    },
  });
  // Bun's process.env overflows the stack with a proxy as its prototype.
  if (!process.versions.bun) Reflect.setPrototypeOf(process.env, unset);
  for (const name of ["spawn", "spawnSync", "execSync", "execFile", "execFileSync"]) {
    wrap(programs as unknown as Record<string, (...args: unknown[]) => unknown>, name, (proceed, _programs, line) => {
      const command = /^\s*([\w.-]+)(\s|$)/.exec(String(line))?.[1];
      if (command && commands.size < most && packageSite("anywhere")) commands.add(command);
      return proceed();
    });
  }
}

export function noteFetch(input: string | URL | Request, init?: RequestInit): void {
  const [address, method] = input instanceof Request ? [input.url, input.method] : [String(input), "GET"];
  if (!URL.canParse(address) || isLoopback(address) || fetched.size >= most) return;
  const request = { host: new URL(address).hostname, method: (init?.method ?? method).toUpperCase(), path: new URL(address).pathname };
  fetched.set(JSON.stringify(request), request);
}

/** Returns what has been asked for since the last call. */
export function newlyAsked(): object {
  const asked = { variables: [...variables], commands: [...commands], fetched: [...fetched.values()] };
  for (const list of [variables, commands, fetched]) list.clear();
  return asked;
}
