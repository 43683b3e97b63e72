// Makes the JSON text {"piverifyAny":true} parse as an object that has whatever the package's code reads of it.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type Shape, shapeOf } from "./shapes.ts";
import { callerInPackage, current } from "./state.ts";
import { wrap } from "./wrap.ts";

const marked = /^\s*\{\s*"piverifyAny"\s*:\s*true\s*\}\s*$/;
const expectsList = /^[^;]*as (\w+\[\]|Array<|\{[^{}]*\}\[\])|if \(!Array\.isArray\(\w+\)\)|Array\.isArray\(\w+\) \?/;
/** These would take the code to its handling of errors, or to a next page without end. */
const absent = /^(then|toJSON|err|errors?|is_?error|disabled|cancell?ed|has_?more|next.*|.*cursor|.*page_?token)$/i;
const maxDepth = 6;

export function offerAnyJSON(): void {
  wrap(JSON, "parse", (proceed, _json, text) => {
    const isMarked = (typeof text === "string" || Buffer.isBuffer(text)) && text.length < 100 && marked.test(String(text));
    // What Pi parses by itself stays as it is.
    const [near] = isMarked ? codeAround(0, 4) : [];
    return near === undefined ? (proceed() as unknown) : anyValue(near);
  });
  wrap(Response.prototype, "json", async (_proceed, response) => {
    const [near = ""] = codeAround(0, 4);
    const text = await response.text();
    return marked.test(text) ? anyValue(near) : (JSON.parse(text) as unknown);
  });
}

function anyValue(codeThatParses: string): unknown {
  return expectsList.test(codeThatParses) ? [anyObject(0)] : anyObject(0);
}

/** Only the read of a missing member gets as far as the prototype, so the object itself is plain and can be cloned. */
function anyObject(depth: number): object {
  const isMade = (name: string | symbol): name is string =>
    typeof name === "string" && depth < maxDepth && !(name in Object.prototype) && !absent.test(name) && /^[\w-]+$/.test(name) && allCode().includes(name);
  const missing = new Proxy({}, {
    has: (target, name) => name in target || isMade(name),
    get(target, name, receiver: object): unknown {
      // The code may take the whole for a list.
      if (depth === 0 && (name === Symbol.iterator || ["map", "filter", "find", "forEach", "flatMap", "slice"].includes(String(name)))) {
        return (Reflect.get([], name) as () => unknown).bind([anyObject(1)]);
      }
      if (!isMade(name)) return Reflect.get(target, name, receiver);
      const value = make(shapeOf(name, [...codeAround(2, 4), allCode()]), depth + 1);
      Reflect.defineProperty(receiver, name, { value, enumerable: true, writable: true, configurable: true });
      return value;
    },
  });
  return Object.create(missing) as object;
}

function make(shape: Shape, depth: number): unknown {
  if (shape === "objects") return [anyObject(depth), anyObject(depth)];
  if (shape === "record") return { test: anyObject(depth) };
  return shape === "object" ? anyObject(depth) : shape.value;
}

/** Returns the lines around the package's innermost frame, and then its whole file. */
function codeAround(before: number, after: number): string[] {
  const caller = callerInPackage(new Error().stack);
  const text = packageCode().get(caller?.file ?? "");
  return caller && text ? [text.split("\n").slice(Math.max(0, caller.line - 1 - before), caller.line + after).join("\n"), text] : [];
}

let files: Map<string, string> | undefined;
let joined: string | undefined;

function allCode(): string {
  return (joined ??= [...packageCode().values()].join("\n"));
}

function packageCode(): Map<string, string> {
  const below = (folder: string): string[] =>
    readdirSync(folder, { withFileTypes: true })
      .filter(({ name }) => !/^(node_modules|tests?|__tests__)$|\.(test|spec)\./.test(name))
      .flatMap((entry) => (entry.isDirectory() ? below(join(folder, entry.name)) : entry.isFile() && /\.[cm]?[jt]sx?$/.test(entry.name) ? [join(folder, entry.name)] : []));
  return (files ??= new Map(below(current.packageDir).map((file) => [file, readFileSync(file, "utf8").slice(0, 1 << 20)])));
}
