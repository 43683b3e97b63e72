import { spawn } from "node:child_process";

/** What the session keeps of a job. One with no exit code is running, or was stopped. */
export interface Job {
  id: number;
  command: string;
  exitCode?: number;
}

export interface Running {
  /** Resolves when the program ends by itself, and never after stop(). */
  ended: Promise<{ exitCode: number; output: string }>;
  stop(): void;
}

export function run(command: string, cwd: string): Running {
  const child = spawn("sh", ["-c", command], { cwd, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  let output = "";
  let stopped = false;
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk: Buffer) => (output = (output + chunk.toString()).slice(-2000)));
  return {
    ended: new Promise((resolve) => {
      child.on("error", (error) => (output = error.message));
      child.on("close", (code) => stopped || resolve({ exitCode: code ?? 1, output }));
    }),
    stop() {
      stopped = true;
      if (child.pid && child.exitCode === null && child.signalCode === null) process.kill(-child.pid);
    },
  };
}
