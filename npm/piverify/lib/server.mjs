// One `piverify serve`, which keeps a package installed for as long as this process lives. internal/serve has its end.

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { findBinary } from "./binary.mjs";

/** @typedef {{ id: number, function?: string, value?: unknown, error?: string, findings?: import("./types.d.mts").Finding[], dir?: string }} Response */
/** @typedef {(received: unknown) => Promise<unknown>} Computed */

// A runner that starts a process for each test file is the parent of them all. One that uses threads is this process.
const isWorker = process.send !== undefined || process.env.NODE_TEST_CONTEXT !== undefined;
const testRun = String(isWorker ? process.ppid : process.pid);

export class Server {
  /** @type {Map<string, Computed>} */
  functions = new Map();
  /** Why the binary has ended, once it has. */
  ended = "";
  /** @type {Map<number, (response: Response) => void>} */
  #waiting = new Map();
  #lastId = 0;
  #child;

  /** @param {string[]} args the target and the flags */
  constructor(args) {
    const binary = process.env.PIVERIFY_BINARY || findBinary();
    let printed = "";
    this.#child = spawn(binary, ["serve", testRun, ...args]);
    this.#child.stderr.setEncoding("utf8").on("data", (text) => (printed += String(text)));
    // A write fails if the binary has ended, which is reported below.
    this.#child.stdin.on("error", () => undefined);
    this.#child.on("error", (error) => this.#end(`cannot run ${binary}: ${error.message}\n  fix: correct PIVERIFY_BINARY, or install piverify again.`));
    this.#child.on("close", (code, signal) => this.#end(`piverify ended with ${signal ?? `code ${String(code)}`}\n${printed}`));
    createInterface(this.#child.stdout).on("line", (line) => this.#receive(line));
  }

  /** Returns a number that nothing else of this server has. */
  newId() {
    return ++this.#lastId;
  }

  /**
   * @param {object} request
   * @returns {Promise<Response>}
   */
  ask(request) {
    const id = this.newId();
    return new Promise((resolve) => {
      if (this.ended) return resolve({ id, error: this.ended });
      this.#waiting.set(id, resolve);
      this.#send({ id, ...request });
      this.#holdProcess();
    });
  }

  /** @param {object} message */
  #send(message) {
    this.#child.stdin.write(`${JSON.stringify(message)}\n`);
  }

  /** @param {string} line */
  #receive(line) {
    /** @type {unknown} */
    const parsed = JSON.parse(line);
    const response = /** @type {Response} */ (parsed);
    const { id, value } = response;
    if (response.function) {
      void Promise.resolve(this.functions.get(response.function)?.(value)).then((result) => this.#send({ id, result }));
      return;
    }
    this.#waiting.get(id)?.(response);
    this.#waiting.delete(id);
    this.#holdProcess();
  }

  /** @param {string} why */
  #end(why) {
    this.ended ||= why.trim();
    for (const [id, resolve] of this.#waiting) resolve({ id, error: this.ended });
    this.#waiting.clear();
  }

  /** With nothing asked, this process may end. The binary then sees its input close, and ends all that it has started. */
  #holdProcess() {
    const { stdin, stdout, stderr } = this.#child;
    for (const handle of /** @type {Partial<import("node:net").Socket>[]} */ (/** @type {unknown} */ ([this.#child, stdin, stdout, stderr]))) {
      handle[this.#waiting.size > 0 ? "ref" : "unref"]?.();
    }
  }
}
