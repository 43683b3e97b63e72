// Keeps one comment on the pull request up to date with the job's summary. It never fails the job.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";

/** @typedef {{ id: number, body?: string, user?: { type: string } | null }} Comment */

const { env } = process;
const issues = `${env.GITHUB_API_URL ?? ""}/repos/${env.GITHUB_REPOSITORY ?? ""}/issues`;
const comments = `${issues}/${env.PULL_REQUEST ?? ""}/comments`;

/** GitHub refuses a comment of more than 65,536 characters. */
const maxLength = 60_000;
const perPage = 100;

// Each job of a workflow, such as a shard, has a comment of its own.
const scope = JSON.stringify([env.GITHUB_WORKFLOW, env.GITHUB_JOB, env.RUNNER_OS, env.SCOPE]);
const marker = `<!-- piverify ${createHash("sha256").update(scope).digest("hex").slice(0, 12)} -->`;

/**
 * @param {string} method
 * @param {string} url
 * @param {string} [body]
 * @returns {Promise<unknown>}
 */
async function ask(method, url, body) {
  const response = await fetch(url, {
    method,
    headers: { accept: "application/vnd.github+json", authorization: `Bearer ${env.TOKEN ?? ""}`, "content-type": "application/json" },
    body: body === undefined ? undefined : JSON.stringify({ body }),
    signal: AbortSignal.timeout(30_000),
  });
  if (response.ok) return response.json();
  const advice = response.status === 403 ? " The job needs `pull-requests: write`, which a fork's pull request never gets." : "";
  throw new Error(`GitHub answered ${String(response.status)}.${advice}`);
}

/** @returns {Promise<Comment | undefined>} the earlier comment. A person's copy of it does not count. */
async function findOwn() {
  for (let page = 1; ; page++) {
    const listed = /** @type {Comment[]} */ (await ask("GET", `${comments}?per_page=${String(perPage)}&page=${String(page)}`));
    const own = listed.find(({ body, user }) => user?.type === "Bot" && body?.startsWith(marker));
    if (own || listed.length < perPage) return own;
  }
}

/**
 * Leaves of a long summary the verdict and the table. A cut anywhere else could end inside a package's text.
 * @param {string} summary
 * @returns {string}
 */
function fitted(summary) {
  if (summary.length <= maxLength) return summary;
  const start = summary.split("\n\n", 2).join("\n\n").slice(0, maxLength);
  const run = `${env.GITHUB_SERVER_URL ?? ""}/${env.GITHUB_REPOSITORY ?? ""}/actions/runs/${env.GITHUB_RUN_ID ?? ""}`;
  return `${start.slice(0, start.length < maxLength ? undefined : start.lastIndexOf("\n"))}\n\nThe findings do not fit here. [The job's summary](${run}) has them.`;
}

try {
  const body = `${marker}\n${fitted(readFileSync(env.SUMMARY ?? "", "utf8"))}`;
  const own = await findOwn();
  await (own ? ask("PATCH", `${issues}/comments/${String(own.id)}`, body) : ask("POST", comments, body));
} catch (error) {
  const cause = error instanceof Error ? error.message : String(error);
  console.log(`::notice title=piverify::The result is not in a comment: ${cause.replace(/[%\s]+/g, " ")}`);
}
