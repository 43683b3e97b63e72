// @ts-check
// Stands in for the program whose name this file has: it tells piverify how it
// was called, and does what piverify answers.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { basename, dirname, resolve } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";

/**
 * @typedef {object} Reply
 * @property {string} stdout
 * @property {string} stderr
 * @property {number} exit
 * @property {number} delay in nanoseconds
 * @property {Record<string, string> | null} files
 */

const call = {
  name: basename(fileURLToPath(import.meta.url), ".mjs"),
  args: process.argv.slice(2),
  cwd: process.cwd(),
};
const url = readFileSync(new URL("url", import.meta.url), "utf8");

/** @type {import("node:http").IncomingMessage} */
const response = await new Promise((answered, failed) => {
  request(url, { method: "POST", agent: false }, answered).on("error", failed).end(JSON.stringify(call));
});
const reply = /** @type {Reply} */ (await json(response));

await setTimeout(reply.delay / 1e6);
for (const [path, content] of Object.entries(reply.files ?? {})) {
  mkdirSync(dirname(resolve(path)), { recursive: true });
  writeFileSync(path, content);
}
process.stdout.write(reply.stdout);
process.stderr.write(reply.stderr);
process.exitCode = reply.exit;
