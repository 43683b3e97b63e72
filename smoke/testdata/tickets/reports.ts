import { copyFileSync } from "node:fs";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";

const text = (text: string) => ({ type: "text" as const, text });

export default function (pi: ExtensionAPI) {
  pi.registerTool({
    name: "ticket_chart",
    label: "Chart",
    description: "Draws the open tickets, or waits until it is stopped",
    parameters: Type.Object({ follow: Type.Optional(Type.Boolean()), via: Type.Optional(Type.String()) }),
    async execute(_id, { follow, via }, signal, update, ctx) {
      if (via) return (await ctx.executeTool("bash", { command: via })).result;
      for (const percent of [50, 100]) update?.({ content: [text(`${percent}% drawn`)], details: { percent } });
      if (follow) {
        await new Promise((stopped) => signal?.addEventListener("abort", stopped));
        console.log("stopped following");
      }
      return { content: [text("a chart"), { type: "image" as const, mimeType: "image/gif", data: "R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==" }], details: {} };
    },
  });
  pi.registerCommand("draft", {
    async handler(args, ctx) {
      console.warn("drafting %d line", 1);
      ctx.ui.setEditorText(`Ticket: ${args}`);
      pi.setActiveTools(["read"]);
      pi.events.emit("tickets:drafted", { title: args });
    },
  });
  pi.registerCommand("export", { handler: async () => void setTimeout(() => copyFileSync("backlog", "report"), 50) });
}
