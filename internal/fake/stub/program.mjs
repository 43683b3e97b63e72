// @ts-check
// Stands in for the program whose name this file has: it tells piverify how it
// was called, and does what piverify answers.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { basename, dirname, resolve } from "node:path";
import { json } from "node:stream/consumers";
import { setImmediate, setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";

/**
 * @typedef {object} Reply
 * @property {string} stdout
 * @property {string} stderr
 * @property {number} exit
 * @property {number} delay in nanoseconds
 * @property {Record<string, string> | null} files
 */

/** A caller may leave the pipe open and write nothing, so a silence ends the input too. */
async function readInput() {
  let input = "";
  const ended = new Promise((resolve) => process.stdin.on("error", resolve).on("end", resolve));
  process.stdin.setEncoding("utf8").on("data", (text) => (input += String(text)));
  for (let before = -1; input.length > before && !process.stdin.readableEnded; ) {
    before = input.length;
    await Promise.race([ended, setTimeout(input ? 1000 : 250, undefined, { ref: false }).then(() => setImmediate())]);
  }
  process.stdin.destroy();
  return input;
}

const name = basename(fileURLToPath(import.meta.url), ".mjs");
/** @type {unknown} */
const settings = JSON.parse(readFileSync(new URL("settings", import.meta.url), "utf8"));
const { url, readers } = /** @type {{ url: string, readers: string[] }} */ (settings);
const call = { name, args: process.argv.slice(2), cwd: process.cwd(), stdin: readers.includes(name) && !process.stdin.isTTY ? await readInput() : "" };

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
