import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";

function greeting(name: string): string {
  if (name.trim() === "") throw new Error("There is nobody to greet.");
  return `Hello, ${name.trim()}!`;
}

export default function greeter(pi: ExtensionAPI): void {
  pi.registerTool({
    name: "greet",
    label: "Greet",
    description: "Greet a person by name",
    parameters: Type.Object({ name: Type.String({ description: "Whom to greet" }) }),
    async execute(_id: string, { name }: { name: string }) {
      return { content: [{ type: "text", text: greeting(name) }], details: {} };
    },
  });

  pi.registerCommand("hello", {
    description: "Say hello",
    async handler(name, ctx) {
      ctx.ui.notify(greeting(name || "world"), "info");
    },
  });
}
