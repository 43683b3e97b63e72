// The one file that Pi's loader transpiles, and so the one whose imports reach the modules that Pi supplies.
// The rest comes bundled as plain JavaScript, which Node loads by itself and much faster.

import { probe } from "./probe.mjs";
import type { ExtensionAPI } from "./types.ts";

export default (pi: ExtensionAPI): Promise<void> => probe(pi, (specifier) => import(specifier) as Promise<object>);
