import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

export default function (pi: ExtensionAPI) {
  pi.registerCommand("wave", { handler: async (_args, ctx) => ctx.ui.notify("the companion waves") });
}
