import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { farewell } from "@piverify-example/phrases";

export default function (pi: ExtensionAPI): void {
  pi.registerCommand("farewell", {
    description: "Say farewell to someone",
    async handler(args, ctx) {
      ctx.ui.notify(farewell(args.trim() || "all"), "info");
    },
  });
}
