#!/usr/bin/env node
// Runs the binary from this platform's package, and ends as it ended.
import { spawn } from "node:child_process";
import { constants } from "node:os";
import { findBinary } from "../lib/binary.mjs";

const windows = process.platform === "win32";

/**
 * Exits with piverify's code for "could not verify", which blames no package.
 * @param {string} message
 * @returns {never}
 */
function giveUp(message) {
  console.error(`piverify: ${message}`);
  process.exit(3);
}

function binary() {
  try {
    return findBinary();
  } catch (error) {
    return giveUp(/** @type {Error} */ (error).message);
  }
}

/** @type {NodeJS.Signals[]} */
const signals = windows ? ["SIGINT", "SIGBREAK"] : ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"];
for (const signal of signals) {
  // A Windows console tells the child itself, and kill would leave it no time to clean up.
  process.on(signal, () => windows || child.kill(signal));
}

const child = spawn(binary(), process.argv.slice(2), { stdio: "inherit" });
child.on("error", (error) => giveUp(`could not run the binary: ${error.message}\n  fix: install piverify again.`));
child.on("exit", (code, signal) => {
  if (signal === null) {
    process.exit(code);
  }
  process.exitCode = 128 + constants.signals[signal]; // for a signal that Node ignores
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
});
