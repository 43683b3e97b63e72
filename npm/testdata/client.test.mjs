import assert from "node:assert/strict";
import { appendFileSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { openPi } from "piverify/test";

const open = (options) => openPi({ package: "demo", pi: "1.10.0", ...options });

test("functions answer for tools, dialogs, programs and the model", async () => {
  const pi = await open({
    mocks: { read: ({ path }) => `all of ${path} in \${home}` },
    ui: { select: async ({ options }) => options.at(-1) },
    bin: { shout: ({ args, stdin }) => `${args} ${stdin.toUpperCase()}` },
    lcov: "pi.info",
  });
  appendFileSync("installs.log", (await pi.call("install")).text);
  assert.equal((await pi.call("read", { path: "a.txt" })).text, "all of a.txt in ${home}");
  assert.equal((await pi.call("shout")).text, "now HELLO");
  assert.deepEqual((await pi.when("/pick")).notify, [{ level: "info", text: "picked two" }]);
  assert.equal((await pi.when("/pick", undefined, { ui: { select: () => undefined } })).notify[0].text, "picked undefined");
  let asked = 0;
  const turn = await pi.when("Go", () => (++asked < 3 ? { calls: "where" } : "Done."));
  assert.deepEqual([turn.calls.length, turn.text], [2, "Done."]);
  assert.equal(pi.mask(turn.calls[0]).text, "${project} <id>");
  assert.equal((await pi.call("bash", { command: "rm -rf /" }, { expect: { calls: { blocked: true } } })).blocked, true);
  await pi.when("/later");
  assert.equal((await pi.wait({ notify: /^DONE$/i })).notify[0].text, "done");
  assert.equal((await pi.close()).entries[0].type, "bye");
  await assert.rejects(pi.when("Hi"), /the session is closed/);
  assert.match(readFileSync("pi.info", "utf8"), /SF:demo\/index.js\n[^]*FNDA:0,.*:6\n[^]*FNDA:1,.*:7\n/);
});

test("a failure rejects with its cause, and the session goes on", async () => {
  const pi = await open({ mocks: { read: () => assert.fail("from the mock"), edit: () => ({ txet: "a" }) } });
  await assert.rejects(pi.call("broken"), { name: "PiError", file: "index.js", line: 6, message: /reading 'length'/ });
  await assert.rejects(pi.call("read", { path: "a" }), { name: "AssertionError", message: "from the mock" });
  await assert.rejects(pi.call("edit", { path: "a", edits: [{ oldText: "a", newText: "b" }] }), /did you mean "text"/);
  await assert.rejects(pi.call("absent"), /an unknown tool/);
  await assert.rejects(pi.do("relaod"), /reload/);
  assert.match((await pi.call("pid")).text, /^\d+$/);
  await pi[Symbol.asyncDispose]();
  await assert.rejects(open({ mode: "gui" }), /mode/);
  await assert.rejects(open({ package: "nowhere" }), /nowhere/);
});

test("steps that belong together work a dialog in a terminal", async () => {
  const pi = await open({ mode: "tui" });
  assert.equal((await pi.play({ when: "/pick" }, { keys: ["down", "enter"] })).notify[0].text, "picked two");
  await pi.close();
});
