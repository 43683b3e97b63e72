// Guesses what a member of made-up JSON should hold, from the code's types and from how the code uses it.

export type Shape = "object" | "objects" | "record" | { value: unknown };

const textMethods = "trim\\w*|to(?:Lower|Upper)Case|split|replace\\w*|startsWith|endsWith|match\\w*|pad\\w+|substring|localeCompare";
const success = /^(ok|success\w*|succeeded|complete\w*|done|ready|finished|active|healthy|text|message)$/i;

/** The texts are of code, the nearest to the read first. One name can mean other things further away. */
export function shapeOf(name: string, texts: string[]): Shape {
  for (const text of texts) {
    const shape = shapeIn(text, name);
    if (shape) return shape;
  }
  return { value: /count|total|percent|size|limit|tokens$|score|ms$|used|remaining|port$/i.test(name) ? number(name) : /^(ok|success|enabled)$/.test(name) || word(name) };
}

function shapeIn(text: string, name: string): Shape | undefined {
  const has = (pattern: string): boolean => new RegExp(pattern).test(text);
  // A member is read through its object, or has been given a variable of its own name.
  const [read, typed] = [`\\b${name}\\b["'\\]]*[!?)]*`, `\\b${name}["']?\\??: (?:readonly |Type\\.Optional\\()?`];
  const isOf = (type: string): boolean => has(`typeof [\\w.?[\\]"]*${read} [!=]==? ["']${type}|(?:is|as|to|read)${type.replace(/^./, (c) => c.toUpperCase())}\\([\\w.?]*${read}`);
  if (has(`${typed}(string\\[\\]|Array<string>)|${read}\\.join\\(`)) return { value: [word(name)] };
  const listUse = `${read}(\\.(map|filter|forEach|flatMap|find|some|every|sort|reduce)\\(|\\.?\\[0\\]| (\\?\\?|\\|\\|) \\[\\])|(isArray\\(| of )[\\w.?]*\\b${name}\\)`;
  if (has(`${listUse}|${typed}(\\w+\\[\\]|(Readonly)?Array<|Type\\.Array|\\{[^{}]*\\}\\[\\])`)) return "objects";
  const compared = [...text.matchAll(new RegExp(`(?<!typeof [\\w.?]*)${read} [!=]==? ["']([\\w./-]+)["']|${typed}"([\\w./-]+)" \\|`, "g"))].map((match) => match[1] ?? match[2]);
  if (compared.length > 0) return { value: compared.find((value) => success.test(value)) ?? compared[0] };
  const version = new RegExp(`${read} [!=]==? (\\d+)`).exec(text);
  if (version && !/count|length|total/i.test(name)) return { value: Number(version[1]) };
  if (isOf("string") || has(`${typed}(string\\b|Type\\.String)|${read}\\.(${textMethods})\\(`)) return { value: word(name) };
  if (isOf("number") || has(`${typed}(number\\b|Type\\.(Number|Integer))|${read}(\\.toFixed\\(| [*/<>]=? | (\\?\\?|\\|\\|) \\d)|isFinite\\([\\w.?]*${read}`)) return { value: number(name) };
  if (isOf("boolean") || has(`${typed}(boolean\\b|Type\\.Boolean)|${read} ([!=]==?|\\?\\?) (true|false)`)) return { value: true };
  if (has(`Object\\.(values|entries|keys)\\([\\w.?]*${read}|${typed}Record<string, [A-Z{]`)) return "record";
  const objectUse = `\\.${name}[!?]*\\.(?!(length|slice|includes|indexOf|toString)\\b)\\w|\\.${name} (\\?\\?|\\|\\|) \\{\\}`;
  return isOf("object") || isOf("record") || has(`${objectUse}|${typed}(\\{|Record<|(Partial<)?[A-Z]\\w*>?( \\| null)?;)`) ? "object" : undefined;
}

function number(name: string): number {
  // A time lies ahead, so that nothing has expired.
  return /expir|reset|timestamp|At$|_at$/.test(name) ? Date.UTC(2100, 0) : /timeout|interval|ms$|tokens|chars|bytes|window/i.test(name) ? 5000 : 2;
}

const words: [RegExp, string][] = [
  [/(url|uri|link|href|endpoint)s?$/i, "https://service.invalid/test"],
  [/^at$|At$|_at$|date$|Date$|time$|Time$|timestamp$/, "2100-01-01T00:00:00Z"],
  [/(api_?key|token|secret|password)$/i, "piverify-made-up-key"],
  [/(path|file)s?$/i, "README.md"],
  [/(dir|directory|folder|cwd)s?$/i, "src"],
  [/version$/i, "99.0.0"],
  [/provider$/i, "piverify"],
  [/models?$/i, "piverify/scripted"],
];

function word(name: string): string {
  return words.find(([pattern]) => pattern.test(name))?.[1] ?? "test";
}
