// Finds the author's line and column for a place in the code that V8 runs, which jiti may have compiled.

import { existsSync, readFileSync } from "node:fs";
import { SourceMap, type SourceMapPayload, type SourceMapping } from "node:module";
import vm from "node:vm";
import { real } from "./state.ts";
import { wrap } from "./wrap.ts";

/** A line from 1, and a column from 0 in UTF-16 units. */
export type Position = [line: number, column: number];

const mapComment = "\n//# sourceMappingURL=data:application/json;charset=utf-8;base64,";

/** How far from an offset a token with a place is looked for. */
const maxUnmapped = 400;

/** The code of one file as V8 was given it. */
export class Script {
  private readonly start: number;
  private readonly encodedMap?: string;
  private lineStarts?: number[];
  private map?: SourceMap;
  readonly code: string;

  /** The file's code begins at start, after any wrapper. If it was compiled, its source map begins at comment. */
  constructor(code: string, start: number, comment = -1) {
    this.code = comment < 0 ? code : code.slice(0, comment);
    this.start = start;
    if (comment >= 0) this.encodedMap = code.slice(comment + mapComment.length);
  }

  /** Returns where the token at an offset stands in the author's file. One that the compiler added stands nowhere. */
  position(offset: number): Position | undefined {
    // In a large package most files have no function that ran, and their maps are never read.
    this.lineStarts ??= [this.start, ...[...this.code.matchAll(/\r\n|[\n\r\u2028\u2029]/g)].map((end) => end.index + end[0].length)];
    if (this.encodedMap) this.map ??= new SourceMap(JSON.parse(Buffer.from(this.encodedMap.split(/\s/, 1)[0] ?? "", "base64").toString()) as SourceMapPayload);
    const line = this.lineStarts.findLastIndex((start) => start <= offset);
    if (line < 0) return undefined;
    const column = offset - (this.lineStarts[line] ?? 0);
    if (!this.map) return [line + 1, column];
    const entry = this.map.findEntry(line, column) as Partial<SourceMapping>;
    if (entry.generatedLine !== line || entry.generatedColumn !== column || entry.originalLine === undefined) return undefined;
    return [entry.originalLine + 1, entry.originalColumn ?? 0];
  }

  /** Returns where the code between two offsets stands in the author's file, unless the compiler added it. */
  stretch(from: number, to: number): { start: Position; end: Position } | undefined {
    const text = this.code.slice(from, to);
    // The script itself, and jiti's wrapper, are the whole file.
    if (from <= this.start && to >= this.code.length) return { start: [1, 0], end: [2 ** 31 - 1, 0] };
    const [first, last] = [from + text.length - text.trimStart().length, from + text.trimEnd().length];
    let start: Position | undefined;
    for (let offset = first; offset < Math.min(last, first + maxUnmapped) && !start; offset++) start = this.position(offset);
    for (let offset = last - 1; start && offset >= Math.max(first, last - maxUnmapped); offset--) {
      const at = this.position(offset);
      if (at && (at[0] > start[0] || (at[0] === start[0] && at[1] >= start[1]))) return { start, end: [at[0], at[1] + last - offset] };
    }
    return undefined;
  }
}

/** What jiti has made of each file, by its real path. An import and a require give different code. */
const compiled = new Map<string, Set<string>>();

/** The files whose compiled code V8 refused. jiti runs such code under another name, if at all. */
export const refused = new Set<string>();

export function watchCompiler(): void {
  process.env.JITI_SOURCE_MAPS = "true";
  wrap(vm, "runInThisContext", (proceed, _vm, code, options) => {
    const file = real(typeof options === "object" ? options.filename : options);
    compiled.set(file, (compiled.get(file) ?? new Set<string>()).add(code));
    try {
      return proceed() as unknown;
    } catch (error) {
      refused.add(file);
      throw error;
    }
  });
}

/** Returns the script of that length which was made from a file, unless some other loader made it. */
export function scriptOf(file: string, length: number): Script | undefined {
  const text = readFileSync(file, "utf8");
  for (const code of compiled.get(file) ?? []) {
    if (code.length !== length) continue;
    const [start, comment] = [code.indexOf("{ ") + 2, code.lastIndexOf(mapComment)];
    if (code.startsWith(text, start)) return new Script(code, start);
    return comment < 0 ? undefined : new Script(code, start, comment);
  }
  // Node drops a byte order mark from a module, and keeps it in a CommonJS file.
  const mark = Number(text.startsWith("\uFEFF"));
  if (text.length - mark === length) return new Script(text.slice(mark), 0);
  return text.length === length ? new Script(text, mark) : undefined;
}

/** Returns a file's code as V8 runs it, or undefined if it cannot be read. */
export function codeOf(file: string): string | undefined {
  return compiled.get(file)?.values().next().value ?? (existsSync(file) ? readFileSync(file, "utf8") : undefined);
}
