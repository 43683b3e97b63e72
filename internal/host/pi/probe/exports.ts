import { builtinModules } from "node:module";
import type { Importer } from "./types.ts";

/** Finds which of the candidates this Pi supplies to an extension, and what each exports. */
export async function listExports(candidates: string[], load: Importer): Promise<Record<string, string[]>> {
  const supplied: Record<string, string[]> = {};
  // Bun has some packages built in, such as undici. Pi on Node has not, so a package must still depend on them.
  for (const name of candidates.filter((candidate) => !builtinModules.includes(candidate))) {
    try {
      supplied[name] = Object.keys(await load(name)).sort();
    } catch {
      // Pi does not supply it.
    }
  }
  return supplied;
}
