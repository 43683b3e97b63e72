#!/usr/bin/env node
// Runs the binary from this platform's package, and ends as it ended.
import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { constants } from "node:os";

const windows = process.platform === "win32";
const platformPackage = `@piverify/${process.platform}-${process.arch}`;

/**
 * Exits with piverify's code for "could not verify", which blames no package.
 * @param {string} cause
 * @param {string} fix
 * @returns {never}
 */
function giveUp(cause, fix) {
  console.error(`piverify: ${cause}\n  fix: ${fix}`);
  process.exit(3);
}

function findBinary() {
  try {
    return createRequire(import.meta.url).resolve(`${platformPackage}/bin/piverify${windows ? ".exe" : ""}`);
  } catch {
    return giveUp(
      `${platformPackage}, which holds the binary, is not installed`,
      "install piverify again without --omit=optional. There are builds for Linux, macOS and Windows on x64 and arm64; elsewhere, build it with Go.",
    );
  }
}

/** @type {NodeJS.Signals[]} */
const signals = windows ? ["SIGINT", "SIGBREAK"] : ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"];
for (const signal of signals) {
  // A Windows console tells the child itself, and kill would leave it no time to clean up.
  process.on(signal, () => windows || child.kill(signal));
}

const child = spawn(findBinary(), process.argv.slice(2), { stdio: "inherit" });
child.on("error", (error) => giveUp(`could not run the binary: ${error.message}`, "install piverify again."));
child.on("exit", (code, signal) => {
  if (signal === null) {
    process.exit(code);
  }
  process.exitCode = 128 + constants.signals[signal]; // for a signal that Node ignores
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
});
