import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";

export default function (pi: ExtensionAPI) {
  pi.registerCommand("ask", { handler: async (args) => pi.sendUserMessage(`Question: ${args}`) });
  pi.registerCommand("note", {
    async handler(_args, ctx) {
      const title = await ctx.ui.input("Title?");
      const body = await ctx.ui.editor("Body?", "draft");
      pi.sendMessage({ customType: "note", content: `${title}: ${body}`, display: true, details: { title } });
    },
  });
  pi.registerCommand("summary", {
    async handler(args, ctx) {
      const response = await fetch(`${ctx.model?.baseUrl}/chat/completions`, {
        method: "POST",
        body: JSON.stringify({ model: "small", messages: [{ role: "user", content: `Summarise ${args}` }] }),
      });
      ctx.ui.notify(response.ok ? (await response.json()).choices[0].message.content : `failed with ${response.status}`);
    },
  });
  const pickQueue = async (ctx: ExtensionContext) => ctx.ui.notify(`Now in ${await ctx.ui.select("Which queue?", ["Production", "Staging"])}`);
  pi.registerCommand("queue", { handler: (_args, ctx) => pickQueue(ctx) });
  pi.registerShortcut("alt+q", { handler: pickQueue });
  pi.registerCommand("board", {
    async handler(_args, ctx) {
      const typed = await ctx.ui.custom<string>((tui, _theme, _keys, done) => {
        let text = "";
        return {
          invalidate() {},
          render: (width) => [`Board, ${width} wide: ${text}`],
          handleInput(key) {
            if (key === "\r") return done(text);
            text += key;
            tui.requestRender();
          },
        };
      });
      setTimeout(() => ctx.ui.notify(`Searched ${typed}`), 50);
    },
  });
  pi.registerCommand("bad-footer", {
    handler: async (_args, ctx) => ctx.ui.setFooter(() => ({ invalidate() {}, render: () => [process.env.NO_TEAM!.toUpperCase()] })),
  });
  pi.registerCommand("stall", { handler: () => new Promise(() => {}) });
  pi.registerCommand("die", { handler: async () => process.exit(3) });
  pi.registerCommand("leave", { handler: async (_args, ctx) => ctx.shutdown() });
  for (const key of ["ctrl+q", "alt+k", "ctrl+shift+k", "ctrl+alt+left"] as const) {
    pi.registerShortcut(key, { handler: (ctx) => ctx.ui.notify(`pressed ${key}`) });
  }
}
