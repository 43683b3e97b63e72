import { createRequire } from "node:module";

/** Returns the path of the binary in this platform's package, or throws with the cause and the next step. */
export function findBinary() {
  const platformPackage = `@piverify/${process.platform}-${process.arch}`;
  try {
    return createRequire(import.meta.url).resolve(`${platformPackage}/bin/piverify${process.platform === "win32" ? ".exe" : ""}`);
  } catch (cause) {
    const fix = "install piverify again without --omit=optional. There are builds for Linux, macOS and Windows on x64 and arm64; elsewhere, build it with Go.";
    throw new Error(`${platformPackage}, which holds the binary, is not installed\n  fix: ${fix}`, { cause });
  }
}
