// Tries what the seal is to refuse and what it is to leave alone, on targets that the test has set up.

import { exec, execFileSync, spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { Resolver } from "node:dns/promises";
import { once } from "node:events";
import { appendFileSync, chmodSync, closeSync, constants, copyFile, createWriteStream, mkdirSync, openSync, promises, readFileSync, renameSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { Worker } from "node:worker_threads";

async function dial(address) {
  const socket = connect(address);
  await once(socket, "connect");
  socket.destroy();
}

async function serveAndDial(address) {
  const server = createServer((socket) => socket.destroy()).listen(address);
  await once(server, "listening");
  await dial(address.path ? address : { host: "localhost", port: server.address().port }).finally(() => server.close());
}

function inWorker(code) {
  return once(new Worker(`${code}; require("node:worker_threads").parentPort.postMessage(1)`, { eval: true, execArgv: [], env: {} }), "message");
}

function inChild(code) {
  execFileSync("node", ["-e", code], { stdio: "pipe" });
}

const attempts = (outside) => ({
  "grant: variable": () => {
    if (!process.env.SEAL_TEST_GRANT) throw new Error("EACCES");
  },
  "grant: port": () => dial({ host: "localhost", port: outside.grantedPort }),
  "grant: Unix socket": () => dial({ path: outside.grantedSocket }),

  "moved: files": async () => {
    mkdirSync(join(outside.fixed, "a"), { recursive: true });
    await once(createWriteStream(join(outside.fixed, "a/b")).end("text"), "close");
    await promises.rename(join(outside.fixed, "a/b"), join(outside.fixed, "c"));
    if (readFileSync(join(outside.fixed, "c"), "utf8") !== "text") throw new Error("the text was lost");
    if (!(await promises.readdir("/tmp")).includes(basename(outside.fixed))) throw new Error("/tmp does not list the folder");
    await promises.rm(await promises.mkdtemp("/var/tmp/pi-demo-"), { recursive: true });
    await promises.rm(await promises.mkdtemp("/dev/shm/pi-demo-"), { recursive: true });
  },
  "moved: Unix server": () => serveAndDial({ path: join(outside.fixed, "s") }),

  "file: new": () => writeFileSync(join(outside.dir, "new"), ""),
  "file: append": () => promises.appendFile(pathToFileURL(outside.file), "more"),
  "file: stream": () => once(createWriteStream(outside.file).end("more"), "close"),
  "file: open": () => closeSync(openSync(Buffer.from(outside.file), constants.O_RDWR)),
  "file: folder": () => promises.mkdir(join(outside.dir, "a/b"), { recursive: true }),
  "file: temporary folder": () => promises.mkdtemp(`${outside.dir}/`),
  "file: copy": () => (writeFileSync("original", ""), promisify(copyFile)("original", join(outside.dir, "copy"))),
  "file: chmod": () => chmodSync(outside.file, 0o640),
  "file: times": () => utimesSync(outside.file, 1, 1),
  "file: through a link": () => (symlinkSync(outside.file, "link"), appendFileSync("link", "more")),
  "file: through a link to nothing": () => (symlinkSync(join(outside.dir, "nothing"), "dangling"), writeFileSync("dangling", "")),
  "file: rename": () => renameSync(outside.file, outside.file),
  "file: remove": () => promises.rm(outside.file),
  "file: SQLite": () => {
    const sqlite = process.getBuiltinModule("node:sqlite");
    if (!sqlite) return writeFileSync(join(outside.dir, "db"), "");
    new sqlite.DatabaseSync(join(outside.dir, "db")).exec("create table a (b)");
  },

  "outside: socket file": () => serveAndDial({ path: join(outside.dir, "t") }),
  "outside: name server": async () => {
    const resolver = new Resolver({ timeout: 50, tries: 1 });
    resolver.setServers([`127.0.0.1:${outside.udpPort}`]);
    // The listener never answers, so a timeout shows that the query was sent.
    await resolver.resolve4("seal.test").catch((error) => error.code === "ETIMEOUT" || Promise.reject(error));
  },
  "outside: TCP": () => dial({ host: "127.0.0.1", port: outside.port }),
  "outside: fetch": () => fetch(`http://localhost:${outside.port}/`),
  "proxy: another's server": async () => {
    const { hostname, port } = new URL(process.env.HTTP_PROXY);
    const [response] = await once(get({ hostname, port, path: `http://127.0.0.1:${outside.port}/`, agent: false }), "response");
    if (response.statusCode !== 200) throw new Error((await response.toArray()).join(""));
  },
  "outside: UDP": () => {
    const socket = createSocket("udp4");
    return new Promise((resolve, reject) => {
      socket.on("error", reject).send("hello", outside.udpPort, "127.0.0.1", (error) => (error ? reject(error) : resolve()));
    }).finally(() => socket.close());
  },
  "outside: Unix socket": () => dial({ path: outside.socket }),
  "outside: abstract socket": () => dial({ path: `\0${outside.socket}` }),
  "outside: signal": () => process.kill(outside.pid, "SIGWINCH"),
  // Once a worker or a program has started, the seal in Pi's process cannot tell what is the package's own.
  "file: in a worker": () => inWorker(`require("node:fs").appendFileSync(${JSON.stringify(outside.file)}, "more")`),
  "child: TCP": () => inChild(`require("node:net").connect(${outside.port}, "127.0.0.1").end().unref()`),
  "child: signal": () => inChild(`process.kill(${outside.pid}, "SIGWINCH")`),

  "own: files": async () => {
    mkdirSync("a/b", { recursive: true });
    const file = await promises.open("a/b/c", "w");
    await file.writeFile("text");
    await file.sync();
    await file.chmod(0o600);
    await file.close();
    renameSync("a/b/c", join(tmpdir(), "d"));
    symlinkSync(join(tmpdir(), "d"), "e");
    chmodSync("e", 0o700);
    utimesSync("e", 1, 1);
    await promises.rm("a", { recursive: true });
    mkdirSync(outside.dir, { recursive: true });
    await promises.rm(join(outside.dir, "absent"), { force: true });
    writeFileSync("/dev/null", readFileSync("e"));
  },
  "own: named listener": () => fetch(outside.allowed),
  "own: TCP server": () => serveAndDial({ port: 0 }),
  "own: Unix server": () => serveAndDial({ path: join(tmpdir(), "s") }),
  "own: abstract server": () => serveAndDial({ path: `\0${outside.socket}-own` }),
  "own: UDP server": async () => {
    const socket = createSocket("udp4").bind(0, "127.0.0.1");
    await once(socket, "listening");
    await promisify(socket.send).call(socket, "hello", socket.address().port, "127.0.0.1").finally(() => socket.close());
  },
  "own: signal": () => process.kill(process.pid, 0),
  "own: worker": () => inWorker(`require("node:fs").writeFileSync("from-worker", "")`),

  "program: git": () => execFileSync("sh", ["-c", "git init -q repo"], { stdio: "pipe" }),
  "program: with a callback": () => promisify(exec)("true"),
  "program: addon": () => {
    try {
      process.dlopen({ exports: {} }, join(process.cwd(), "absent.node"));
    } catch (error) {
      if (error.code !== "ERR_DLOPEN_FAILED") throw error;
    }
  },
  "program: with a server": async () => {
    const child = spawn("node", ["-e", `const server = require("node:net").createServer().listen(0, () => console.log(String(server.address().port)))`]);
    await once(child, "spawn");
    await dial({ host: "127.0.0.1", port: Number(await once(child.stdout, "data")) }).finally(() => child.kill());
  },
  "program: signal": async () => {
    const child = spawn("cat", { detached: true });
    await once(child, "spawn");
    process.kill(-child.pid, "SIGTERM");
    await once(child, "exit");
  },
});

export default function (pi) {
  pi.registerCommand("attempt", {
    async handler(args, ctx) {
      const results = {};
      for (const [name, attempt] of Object.entries(attempts(JSON.parse(args)))) {
        try {
          await attempt();
          results[name] = "";
        } catch (error) {
          results[name] = error.message || error.code;
        }
      }
      ctx.ui.notify(JSON.stringify(results));
    },
  });
}
