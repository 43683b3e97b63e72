import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
const text = (text) => ({ content: [{ type: "text", text }], details: {} });
export default function (pi) {
  const tool = (name, execute) => pi.registerTool({ name, label: name, description: name, parameters: { type: "object", properties: {} }, execute });
  tool("broken", async (_id, args) => args.missing.length);
  tool("shout", async () => text(execFileSync("shout", ["now"], { input: "hello" }).toString()));
  tool("where", async (_id, _args, _signal, _update, ctx) => text(`${ctx.cwd} ${ctx.sessionManager.getSessionId()}`));
  tool("install", async () => text(readFileSync(new URL("installed", import.meta.url), "utf8")));
  tool("pid", async () => text(String(process.pid)));
  pi.on("tool_call", (event) => event.input.command === "rm -rf /" ? { block: true, reason: "No." } : undefined);
  pi.registerCommand("pick", { handler: async (_args, ctx) => ctx.ui.notify(`picked ${await ctx.ui.select("Pick", ["one", "two"])}`) });
  pi.registerCommand("later", { handler: async (_args, ctx) => void setTimeout(() => ctx.ui.notify("done"), 100) });
  pi.on("session_shutdown", () => pi.appendEntry("bye", {}));
}
