// The checker asks the TypeScript compiler how a package uses Pi's API. It runs none of the package's code.

import { readFileSync } from "node:fs";
import { API } from "typescript/sync";
import { annotate } from "./annotate.ts";
import { Callbacks } from "./callbacks.ts";
import { checkCalls } from "./calls.ts";
import { Guards } from "./guards.ts";
import { listImports } from "./imports.ts";
import { buildIndex } from "./index.ts";
import { checkMembers } from "./members.ts";
import { checkNeeds } from "./needs.ts";
import { compile } from "./program.ts";
import type { Request, Result } from "./protocol.ts";
import { checkUnbound } from "./unbound.ts";

function check(api: API, request: Request): Result {
  const code = annotate(api, request);
  const guards = new Guards(code);
  const callbacks = new Callbacks(code, guards);
  for (const file of code.files) callbacks.check(file);
  const result: Result = { uses: [], mismatches: callbacks.mismatches };
  for (const file of code.files) {
    listImports(file, code, guards, result);
    checkMembers({ ...file, accesses: file.accesses.filter(({ node }) => !callbacks.explained.has(node)) }, code, guards, result);
    checkCalls(file, code, guards, result);
    checkNeeds(file, code, guards, result);
    checkUnbound(file, code, guards, result);
  }
  return result;
}

const request = JSON.parse(readFileSync(process.argv[2] ?? "", "utf8")) as Request;
const api = new API({ tsserverPath: request.compiler, useCaseSensitiveFileNames: true });
const answer = request.task === "index" ? buildIndex(compile(api, request, new Map()), request) : check(api, request);
api.close();
process.stdout.write(JSON.stringify(answer));
