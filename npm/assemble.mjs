// Turns GoReleaser's output into npm packages: one for each binary, and the launcher.
//
//   node npm/assemble.mjs DIST
//
// It writes them under DIST/npm and prints their folders in the order in which
// to publish them: the launcher comes last, because it depends on the others.
import { chmodSync, cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

/** @typedef {{ type: string, path: string, goos: string, goarch: string }} Artifact */
/** @typedef {{ name: string, version: string } & Record<string, unknown>} Manifest */

const root = fileURLToPath(new URL("..", import.meta.url));
const launcher = join(root, "npm", "piverify");

/** @type {Record<string, string | undefined>} Node's names, where they differ from Go's. */
const nodeNames = { windows: "win32", amd64: "x64" };

/**
 * @param {string} folder
 * @param {string} name
 * @returns {unknown}
 */
function readJSON(folder, name) {
  return JSON.parse(readFileSync(join(folder, name), "utf8"));
}

/**
 * @param {string} folder
 * @param {Manifest} manifest
 * @param {string[]} files to copy from the repository's root
 */
function finish(folder, manifest, files) {
  for (const file of files) {
    cpSync(join(root, file), join(folder, file));
  }
  writeFileSync(join(folder, "package.json"), JSON.stringify(manifest, null, 2) + "\n");
  console.log(folder);
}

/**
 * @param {string} out
 * @param {Manifest} base the launcher's manifest
 * @param {Artifact} binary
 * @returns {string} the package's name
 */
function writePlatform(out, { version, license, repository, publishConfig }, binary) {
  const os = nodeNames[binary.goos] ?? binary.goos;
  const cpu = nodeNames[binary.goarch] ?? binary.goarch;
  const name = `@piverify/${os}-${cpu}`;
  const folder = join(out, `${os}-${cpu}`);
  const file = join(folder, "bin", basename(binary.path));
  cpSync(binary.path, file);
  chmodSync(file, 0o755);
  const description = `The piverify binary for ${os} on ${cpu}. Install piverify instead.`;
  // preferUnplugged makes Yarn put the binary on disk, where it can be run.
  const manifest = { name, version, description, license, repository, publishConfig, os: [os], cpu: [cpu], preferUnplugged: true };
  finish(folder, manifest, ["LICENSE"]);
  return name;
}

/** @param {string} dist */
function assemble(dist) {
  const { version } = /** @type {{ version: string }} */ (readJSON(dist, "metadata.json"));
  const artifacts = /** @type {Artifact[]} */ (readJSON(dist, "artifacts.json"));
  const binaries = artifacts.filter(({ type }) => type === "Binary");
  if (binaries.length === 0) {
    throw new Error(`${dist}/artifacts.json lists no binary`);
  }
  const base = { .../** @type {Manifest} */ (readJSON(launcher, "package.json")), version };
  const out = resolve(dist, "npm");
  rmSync(out, { recursive: true, force: true });
  const optionalDependencies = Object.fromEntries(binaries.map((binary) => [writePlatform(out, base, binary), version]));
  const folder = join(out, "piverify");
  cpSync(launcher, folder, { recursive: true });
  finish(folder, { ...base, optionalDependencies }, ["LICENSE", "README.md", "piverify.schema.json"]);
}

try {
  assemble(process.argv[2] ?? "dist");
} catch (error) {
  console.error(`${String(error)}\n  fix: run \`goreleaser build --snapshot --clean\` first, from the same folder.`);
  process.exitCode = 1;
}
