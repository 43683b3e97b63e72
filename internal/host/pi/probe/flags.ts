// Finds the flags that the package reads only while it loads, when Pi has not yet parsed them.

import { tellBreach } from "./breach.ts";
import { packageSite } from "./state.ts";
import type { Extension } from "./types.ts";
import { wrap } from "./wrap.ts";

/** The place of each flag's early read, until it is read again. */
const early = new Map<string, string>();
const has = Reflect.get(Map.prototype, "has") as (key: unknown) => boolean;

/** pi.getFlag looks in a Map of the extension's, which nothing else can reach before loading has ended. */
export function watchEarlyFlags(): void {
  const given = process.argv.flatMap((argument) => /^--([^=]+)=/.exec(argument)?.slice(1) ?? []);
  if (given.length === 0) return;
  Map.prototype.has = function (this: Map<unknown, { extensionPath?: string } | undefined>, key: string): boolean {
    const site = given.includes(key) && this.get(key)?.extensionPath && packageSite("anywhere");
    if (site) early.set(key, site);
    return has.call(this, key);
  };
}

export function watchLaterFlags({ flags }: Extension): void {
  if (Map.prototype.has !== has) Map.prototype.has = has;
  if (early.size === 0) return;
  wrap(flags, "has", (proceed, _flags, name) => {
    if (early.has(name) && packageSite("anywhere")) early.delete(name);
    return proceed();
  });
}

export function checkFlags(): void {
  for (const [name, site] of early) tellBreach("early flag", { event: `flag:${name}`, site });
  early.clear();
}
