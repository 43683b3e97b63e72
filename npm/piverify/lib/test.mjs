// piverify/test: plays a playbook's steps from a test. The binary reads, plays and judges them. types.d.mts describes the API.

import { join, resolve } from "node:path";
import { Server } from "./server.mjs";

/** @import { Pi, Seen, Step } from "./types.d.mts" */

/** @type {Map<string, Server>} */
const servers = new Map();

/** @type {typeof import("./types.d.mts").openPi} */
export async function openPi({ package: target = ".", pi, config, lcov, mask: masks, ...world } = {}) {
  const args = [target.startsWith("npm:") ? target : resolve(target), ...(pi ? ["--pi", pi] : []), ...(config ? ["--config", resolve(config)] : [])];
  const key = JSON.stringify([process.cwd(), args]);
  if (servers.get(key)?.ended !== "") servers.set(key, new Server(args));
  const session = new Session(/** @type {Server} */ (servers.get(key)));
  const opened = /** @type {Pick<Pi, "version" | "project" | "home" | "package" | "started">} */ (await session.ask({ open: world }));

  /** @type {Pi["mask"]} */
  const mask = (value) => masked(value, opened);
  /** @param {object} request */
  const ask = async (request) => {
    const seen = /** @type {Seen} */ (await session.ask(request));
    return masks ? mask(seen) : seen;
  };
  /** @param {Step[]} steps */
  const play = (...steps) => ask({ steps });
  /** @type {Promise<Seen> | undefined} */
  let closed;
  const close = () => (closed ??= ask({ lcov: lcov && resolve(lcov) }).finally(() => session.forget()));

  return {
    ...opened,
    started: masks ? mask(opened.started) : opened.started,
    mask,
    play,
    close,
    when: (when, model, more) => play({ when, model, ...more }),
    async call(call, args, more) {
      const seen = await play({ call, with: args, ...more });
      // A call with invalid arguments never ran, and is not among them.
      const made = seen.calls.findLast(({ tool }) => tool === call) ?? { details: null, error: true, blocked: false, updates: [], images: [] };
      return { ...seen, ...made, text: seen.text };
    },
    bash: (bash, more) => play({ bash, ...more }),
    run: (run, more) => play({ run, ...more }),
    do: (word, more) => play({ do: word, ...more }),
    activate: (activate, more) => play({ activate, ...more }),
    fault: (fault, more) => play({ fault, ...more }),
    cut: (cut, more) => play({ cut, ...more }),
    visit: (visit, more) => play({ visit, ...more }),
    keys: (keys, more) => play({ keys, ...more }),
    wait: (wait, more) => play({ wait, ...more }),
    // A second close has nothing new to report.
    [Symbol.asyncDispose]: async () => void (await (closed?.catch(() => undefined) ?? close())),
  };
}

/** The requests of one session, which go to the binary in turn. */
class Session {
  #server;
  #id;
  /** @type {Promise<unknown>} */
  #last = Promise.resolve();
  /** @type {string[]} */
  #functions = [];
  /** @type {unknown[]} What the test's functions have thrown since the last response. */
  #thrown = [];

  /** @param {Server} server */
  constructor(server) {
    this.#server = server;
    this.#id = server.newId();
  }

  /** @param {object} request */
  async ask(request) {
    // Made here, so that its stack has the line of the test.
    const failure = new Error();
    const sent = { session: this.#id, ...this.#withIds(request) };
    const response = this.#last.then(() => this.#server.ask(sent));
    this.#last = response;
    const { value, error, findings = [], dir = "" } = await response;
    for (const thrown of this.#thrown.splice(0)) throw thrown;
    if (error === undefined) return value;
    const { file, line } = findings[0] ?? {};
    const frames = [...(file && line ? [`    at ${join(dir, file)}:${line}:1`] : []), ...String(failure.stack).split("\n").slice(1)];
    throw Object.assign(failure, { name: "PiError", message: error, stack: [`PiError: ${error}`, ...frames].join("\n"), file, line, findings, seen: value });
  }

  forget() {
    for (const id of this.#functions) this.#server.functions.delete(id);
  }

  /**
   * Puts an id in the place of each function.
   * @param {object} request
   */
  #withIds(request) {
    const text = JSON.stringify(request, (key, /** @type {unknown} */ value) => {
      if (value instanceof RegExp) return key === "matches" ? patternOf(value) : { matches: patternOf(value) };
      if (typeof value !== "function") return value;
      const [id, compute] = [String(this.#server.newId()), /** @type {(received: unknown) => unknown} */ (value)];
      this.#functions.push(id);
      this.#server.functions.set(id, async (received) => {
        try {
          return (await compute(received)) ?? null;
        } catch (error) {
          return void this.#thrown.push(error);
        }
      });
      return { $function: id };
    });
    /** @type {unknown} */
    const parsed = JSON.parse(text);
    return /** @type {object} */ (parsed);
  }
}

/** @param {RegExp} pattern */
function patternOf({ source, flags }) {
  return flags.replace(/[^ims]/g, "").replace(/.+/, "(?$&)") + source;
}

/** @type {[RegExp, string][]} */
const unsteady = [
  [/\b[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\b/gi, "<id>"],
  [/\b(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{8,}\b/g, "<id>"],
  [/\b\d{4}-\d\d-\d\dT\d\d[:-]\d\d[:-]\d\d([.-]\d+)?Z?|\b[12]\d{12}\b/g, "<time>"],
  [/(?<=\b(127\.0\.0\.1|localhost):)\d+/g, "<port>"],
];

/**
 * @template T
 * @param {T} value
 * @param {Pick<Pi, "package" | "project" | "home">} folders
 * @returns {T}
 */
function masked(value, folders) {
  /** @type {unknown} */
  const copy = JSON.parse(JSON.stringify(value), (_key, /** @type {unknown} */ item) => {
    if (typeof item === "number" && /^[12]\d{12}$/.test(String(item))) return "<time>";
    if (typeof item !== "string") return item;
    const named = /** @type {const} */ (["package", "project", "home"]).reduce((text, name) => text.replaceAll(folders[name], () => `\${${name}}`), item);
    return unsteady.reduce((text, [pattern, mark]) => text.replace(pattern, mark), named);
  });
  return /** @type {T} */ (copy);
}
