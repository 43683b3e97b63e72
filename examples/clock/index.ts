import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

export default function (pi: ExtensionAPI): void {
  pi.on("session_start", (_event, ctx) => {
    setInterval(() => {
      ctx.ui.setStatus("clock", new Date().toLocaleTimeString());
    }, 60_000).unref();
  });
}
