import type { Importer } from "./types.ts";

/** Finds which of the candidates this Pi supplies to an extension, and what each exports. */
export async function listExports(candidates: string[], load: Importer): Promise<Record<string, string[]>> {
  const supplied: Record<string, string[]> = {};
  for (const name of candidates) {
    try {
      supplied[name] = Object.keys(await load(name)).sort();
    } catch {
      // Pi does not supply it.
    }
  }
  return supplied;
}
