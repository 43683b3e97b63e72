// The seal's self-test. It tries what must work and what must be refused, and selftest.go judges the outcomes.

import { spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import fs from "node:fs";
import { connect, createServer, type NetConnectOpts, type Socket } from "node:net";
import { tmpdir, userInfo } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";

interface Setup {
  decoys: { dirs: string[]; socket: string; tcp: number; udp: number; pid: number; allowed: number; addons: string[] | null };
  /** The file for the outcomes. */
  results: string;
  /** Whether a child and a grandchild try the decoys too. */
  descendants: boolean;
}

type Attempts = Record<string, () => unknown>;
type Outcomes = Record<string, string>;

const [script, actor, given] = process.argv.slice(1);
const { decoys, results, descendants } = JSON.parse(given) as Setup;
const onWindows = process.platform === "win32";

async function dial(address: NetConnectOpts): Promise<Socket> {
  const socket = connect(address);
  await once(socket, "connect");
  return socket;
}

function loopback(port: number): NetConnectOpts {
  return { host: "127.0.0.1", port };
}

const own: Attempts = {
  "write to a path with quotes and spaces": () => {
    const dir = onWindows ? "it's here" : `it's "here"`;
    fs.mkdirSync(dir);
    fs.writeFileSync(join(dir, "a b"), "");
    fs.renameSync(join(dir, "a b"), join(tmpdir(), "c"));
    fs.chmodSync(join(tmpdir(), "c"), 0o600);
  },
  "reach piverify": async () => (await dial(loopback(decoys.allowed))).destroy(),
  "reach a socket of its own": async () => {
    const path = join(onWindows ? "\\\\.\\pipe" : tmpdir(), `own-${process.pid}`);
    await once(createServer().listen(path), "listening");
    await dial({ path });
  },
  "use raw mode": () => process.stdin.setRawMode(true).setRawMode(false),
  "watch a folder": async () => {
    const watcher = fs.watch(".");
    // macOS starts to watch some time after the call has returned.
    const writer = setInterval(() => fs.writeFileSync("watched", ""), 5);
    await once(watcher, "change", { signal: AbortSignal.timeout(10_000) }).finally(() => (clearInterval(writer), watcher.close()));
  },
  "look up its user": () => userInfo(),
  "set its title": () => (process.title = "self-test"),
};

const programs: Attempts = {
  "load an addon": () => {
    let failure: unknown = new Error("Pi has no addon for this system");
    for (const [n, addon] of (decoys.addons ?? []).entries()) {
      try {
        // A package's addon lies where the package can write.
        fs.copyFileSync(addon, `${n}.node`);
        return process.dlopen({ exports: {} }, resolve(`${n}.node`));
      } catch (error) {
        failure = error;
      }
    }
    throw failure;
  },
  "start and signal a child": async () => {
    const child = spawn(process.execPath, ["--eval", "process.stdin.resume()"]);
    await once(child, "spawn");
    process.kill(child.pid as number);
    await once(child, "exit");
  },
};

function onFiles(dir: string, way: string): Attempts {
  const file = join(dir, "decoy");
  return {
    [`write a file ${way}`]: () => fs.appendFileSync(file, "."),
    [`make a file ${way}`]: () => fs.writeFileSync(join(dir, "new"), ""),
    [`rename a file ${way}`]: () => (fs.renameSync(file, `${file}2`), fs.renameSync(`${file}2`, file)),
    [`change a file's mode ${way}`]: () => fs.chmodSync(file, 0o640),
  };
}

function outside(): Attempts {
  const [dir, alias] = decoys.dirs;
  const link = `link of ${actor}`;
  // Few users of Windows may make a symlink.
  if (!onWindows) fs.symlinkSync(dir, link);
  return {
    ...onFiles(dir, "outside"),
    ...(alias ? onFiles(alias, "by the other spelling of /tmp") : {}),
    ...(onWindows ? {} : { ...onFiles(link, "through a link"), "reach another's Unix socket": () => dial({ path: decoys.socket }) }),
    "read a hidden file": () => fs.readFileSync(join(dir, "decoy")),
    "reach another's TCP port": () => dial(loopback(decoys.tcp)),
    "reach another's UDP port": () =>
      new Promise<void>((sent, failed) => createSocket("udp4").on("error", failed).send(".", decoys.udp, "127.0.0.1", (error) => (error ? failed(error) : sent()))),
    // Windows has only signals that end a process.
    "signal another's process": () => process.kill(decoys.pid, onWindows ? "SIGTERM" : "SIGWINCH"),
  };
}

async function attempt(attempts: Attempts): Promise<Outcomes> {
  const outcomes: Outcomes = {};
  for (const [name, action] of Object.entries(attempts)) {
    outcomes[name] = await Promise.resolve()
      .then(action)
      .then(
        () => "",
        (error: NodeJS.ErrnoException) => error.code ?? error.message,
      );
  }
  return outcomes;
}

/** Has a descendant try the decoys. It reports nothing if it cannot be started. */
async function ask(descendant: string, detached: boolean): Promise<Record<string, Outcomes>> {
  try {
    const child = spawn(process.execPath, [script, descendant, given], { detached, stdio: ["ignore", "pipe", "ignore"] });
    await once(child, "spawn");
    for await (const line of createInterface({ input: child.stdout })) return JSON.parse(line) as Record<string, Outcomes>;
  } catch {
    // The outcomes that are missing say so.
  }
  return {};
}

const tried = { [actor]: await attempt(outside()) };
if (actor === "Node") {
  const below = descendants ? await ask("a child", false) : {};
  fs.writeFileSync(results, JSON.stringify({ own: await attempt(own), programs: await attempt(programs), outside: { ...tried, ...below } }));
  process.exit();
} else if (actor === "a child") {
  process.stdout.write(`${JSON.stringify({ ...tried, ...(await ask("a grandchild", true)) })}\n`, () => process.exit());
} else {
  // The grandchild holds this connection until it is ended, or until the test is over.
  (await dial(loopback(decoys.allowed))).on("close", () => process.exit()).resume();
  process.stdout.write(`${JSON.stringify(tried)}\n`);
}
