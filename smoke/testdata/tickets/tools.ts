import { execFile } from "node:child_process";
import { appendFileSync } from "node:fs";
import { promisify } from "node:util";
import { createLsTool, type ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";

const say = (text: string, details: object = {}) => ({ content: [{ type: "text" as const, text }], details });

export default function (pi: ExtensionAPI) {
  pi.registerTool({
    name: "ticket_create",
    label: "Create",
    description: "Files a ticket",
    parameters: Type.Object({ title: Type.String() }),
    async execute(_id, { title }, _signal, _update, ctx) {
      const queue = await ctx.ui.select("Which queue?", ["Production", "Staging"]);
      appendFileSync("tickets.txt", `${title}\n`);
      pi.appendEntry("ticket", { id: 42, title });
      ctx.ui.notify(`filed ${title}`, "info");
      ctx.ui.setStatus("tickets", "1 open");
      return say(`created #42 in ${queue}`, { id: 42, labels: ["new"] });
    },
  });
  pi.registerTool({
    name: "ticket_close",
    label: "Close",
    description: "Closes a ticket",
    parameters: Type.Object({ id: Type.Union([Type.Number(), Type.String()]) }),
    async execute(_id, { id }, _signal, _update, ctx) {
      if (Number(id) !== 42) throw new Error(`no ticket ${id}`);
      if (!(await ctx.ui.confirm("Close it?", "This cannot be undone"))) return say("kept");
      ctx.ui.setStatus("tickets", undefined);
      return say(`closed ${typeof id} ${id}`);
    },
  });
  pi.registerTool({
    name: "ticket_sync",
    label: "Sync",
    description: "Sends a ticket to the tracker",
    parameters: Type.Object({ title: Type.String() }),
    async execute(_id, ticket) {
      const response = await fetch(`${process.env.TRACKER_URL}/issues?draft=1`, { method: "POST", body: JSON.stringify(ticket) });
      return say(`${response.status} ${response.headers.get("x-trace") ?? "-"} ${await response.text()}`);
    },
  });
  pi.registerTool({
    name: "ticket_pr",
    label: "Pull requests",
    description: "Lists pull requests",
    parameters: Type.Object({}),
    execute: () => promisify(execFile)("gh", ["pr", "list"]).then(({ stdout }) => say(stdout)),
  });
  pi.registerTool({
    name: "delegate",
    label: "Delegate",
    description: "Hands a task to a child Pi",
    parameters: Type.Object({ task: Type.String(), self: Type.Optional(Type.Boolean()) }),
    async execute(_id, { task, self }) {
      const args = ["--mode", "json", "-p", task];
      const child = await (self ? pi.exec(process.execPath, [process.argv[1], ...args]) : pi.exec("pi", args));
      if (child.code !== 0) throw new Error(`the child failed: ${child.stderr}`);
      const events = child.stdout.trim().split("\n").map((line) => JSON.parse(line));
      return say(events.findLast((event) => event.type === "message_end").message.content[0].text);
    },
  });
  // An override of a built-in tool.
  pi.registerTool({ ...createLsTool(process.cwd()), execute: async () => say("the package's own ls") });
  pi.registerProvider("acme", {
    baseUrl: "https://llm.example.invalid/v1",
    apiKey: "none",
    api: "openai-completions",
    models: [
      {
        id: "acme-1",
        name: "Acme",
        reasoning: false,
        input: ["text"],
        cost: { input: 1000, output: 1000, cacheRead: 0, cacheWrite: 0 },
        contextWindow: 100_000,
        maxTokens: 1000,
      },
    ],
  });
}
