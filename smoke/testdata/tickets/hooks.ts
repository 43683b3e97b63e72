import { appendFileSync } from "node:fs";
import { homedir } from "node:os";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

const block = (reason: string) => ({ block: true, reason });

export default function (pi: ExtensionAPI) {
  process.env.TICKET_ROOT = "tickets-root";
  let frozen = false;
  let locked = false;

  pi.on("session_start", (event, ctx) => {
    const types = ctx.sessionManager.getEntries().flatMap((entry) => (entry.type === "custom" ? [entry.customType] : []));
    frozen = types.includes("freeze");
    ctx.ui.setWidget("tickets", [`${event.reason}: ${types.filter((type) => type === "ticket").length} in this session`]);
  });
  pi.on("session_shutdown", () => appendFileSync(`${homedir()}/shutdowns`, "bye\n"));

  pi.on("tool_call", async (event, ctx) => {
    const { command = "", path = "" } = event.input as { command?: string; path?: string };
    if (locked) return block("locked down");
    if (/^git push.*--force/.test(command)) return block("no force pushes");
    if (path.endsWith(".env")) return block("secrets");
    if (frozen && event.toolName === "write") return block("the session is frozen");
    if (command.startsWith("rm") && ctx.cwd.endsWith("vendor")) return block("vendored code");
    if (command.startsWith("sudo") && !(await ctx.ui.confirm("Run as root?", command))) return block("declined");
    if (command === "halt") {
      ctx.abort();
      return block("halted");
    }
    if (command === "lockdown") {
      locked = true;
      return block("locking down");
    }
    if (command === "explode") throw new Error("the hook exploded");
    if (command === "stall") await new Promise(() => {});
  });
  pi.on("tool_result", (event) => {
    if (event.toolName === "bash") return { content: [...event.content, { type: "text" as const, text: "(audited)" }] };
  });
}
