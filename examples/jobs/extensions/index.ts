import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import { type Job, type Running, run } from "./job.ts";
import { panel } from "./panel.ts";

export default function (pi: ExtensionAPI): void {
  const jobs = new Map<number, Job>();
  const running = new Map<number, Running>();

  const describe = ({ id, command, exitCode }: Job): string =>
    `#${id} ${running.has(id) ? "running" : exitCode === undefined ? "stopped" : `exit ${exitCode}`}: ${command}`;

  function save(job: Job, ctx: ExtensionContext): void {
    jobs.set(job.id, job);
    pi.appendEntry("job", job);
    ctx.ui.setStatus("jobs", running.size > 0 ? `${running.size} running` : undefined);
  }

  function start(command: string, ctx: ExtensionContext): Job {
    const job = { id: jobs.size + 1, command };
    const program = run(command, ctx.cwd);
    running.set(job.id, program);
    save(job, ctx);
    void program.ended.then(({ exitCode, output }) => {
      running.delete(job.id);
      save({ ...job, exitCode }, ctx);
      if (exitCode === 0) ctx.ui.notify(`Job #${job.id} is done`, "info");
      else pi.sendMessage({ customType: "job", content: `Job #${job.id} failed:\n${output}`, display: true }, { triggerTurn: true, deliverAs: "followUp" });
    });
    return job;
  }

  pi.on("session_start", (_event, ctx) => {
    jobs.clear();
    for (const entry of ctx.sessionManager.getBranch()) {
      if (entry.type === "custom" && entry.customType === "job") jobs.set((entry.data as Job).id, entry.data as Job);
    }
  });

  // A job that ended later would use the ctx of a session that is gone.
  pi.on("session_shutdown", () => {
    for (const program of running.values()) program.stop();
    running.clear();
  });

  pi.registerCommand("job", {
    description: "Run a shell command in the background",
    async handler(command, ctx) {
      if (command.trim()) start(command, ctx);
      else ctx.ui.notify("Usage: /job COMMAND", "warning");
    },
  });

  pi.registerCommand("jobs", {
    description: "Show this session's jobs",
    async handler(_args, ctx) {
      const all = [...jobs.values()];
      if (all.length === 0) return ctx.ui.notify("No jobs", "info");
      const picked = await ctx.ui.custom<number | undefined>((tui, _theme, _keys, done) => panel(all.map(describe), () => tui.requestRender(), done));
      if (picked !== undefined) ctx.ui.setEditorText(`/job ${all[picked].command}`);
    },
  });

  pi.registerTool({
    name: "job_wait",
    label: "Wait for a job",
    description: "Waits until a background job has ended",
    parameters: Type.Object({ id: Type.Number() }),
    async execute(_call, { id }, signal, update) {
      const job = jobs.get(id);
      if (!job) throw new Error(`There is no job #${id}`);
      update?.({ content: [{ type: "text", text: `Waiting for #${id}` }], details: job });
      await Promise.race([running.get(id)?.ended, new Promise((resolve) => signal?.addEventListener("abort", resolve))]);
      const latest = jobs.get(id) ?? job;
      return { content: [{ type: "text", text: describe(latest) }], details: latest };
    },
  });
}
