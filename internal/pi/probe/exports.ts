import { handlers } from "./channel.ts";

/** Finds which of the candidates this Pi supplies to an extension, and what each exports. */
handlers.exports = async (candidates: string[]): Promise<Record<string, string[]>> => {
  const supplied: Record<string, string[]> = {};
  for (const name of candidates) {
    try {
      supplied[name] = Object.keys((await import(name)) as object).sort();
    } catch {
      // Pi does not supply it.
    }
  }
  return supplied;
};
