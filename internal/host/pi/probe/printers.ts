// Tells where the package prints, or starts a program that shares the terminal. piverify sees there what came of it.

import programs, { type SpawnOptions } from "node:child_process";
import { stripVTControlCharacters } from "node:util";
import { isRecord } from "./breach.ts";
import { emit } from "./channel.ts";
import { current, packageSite } from "./state.ts";
import { wrap } from "./wrap.ts";

function tellPrinter(): void {
  const site = packageSite("caller");
  // A factory runs before Pi has the terminal, but for a reload or a new session, so it may print.
  if (site) emit("printer", current.loading ? {} : { site });
}

export function watchPrinters(): void {
  for (const stream of [process.stdout, process.stderr] as { write(chunk: string | Uint8Array): boolean }[]) {
    wrap(stream, "write", (proceed, _stream, chunk) => {
      // Pi's own frames begin with an escape, and are too many to look into.
      if (typeof chunk !== "string" || (!chunk.startsWith("\x1b[?") && /\S/.test(stripVTControlCharacters(chunk)))) tellPrinter();
      return proceed();
    });
  }
  // Bun's console does not write through those streams.
  for (const level of ["log", "info", "warn", "error", "debug"] as const) wrap(console as Record<typeof level, () => void>, level, (proceed) => (tellPrinter(), proceed()));
  for (const name of ["spawn", "spawnSync", "execSync", "execFileSync", "fork"]) {
    wrap(programs as unknown as Record<string, (...args: unknown[]) => unknown>, name, (proceed, _programs, ...args) => {
      const { stdio } = (args.find(isRecord) ?? {}) as SpawnOptions;
      if ([stdio].flat().includes("inherit")) tellPrinter();
      return proceed();
    });
  }
}
