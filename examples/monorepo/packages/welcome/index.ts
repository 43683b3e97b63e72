import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { welcome } from "@piverify-example/phrases";
import { Type } from "typebox";

export default function (pi: ExtensionAPI): void {
  pi.registerTool({
    name: "welcome",
    label: "Welcome",
    description: "Welcome someone by name.",
    parameters: Type.Object({ name: Type.String({ description: "Whom to welcome" }) }),
    async execute(_id, { name }) {
      return { content: [{ type: "text", text: welcome(name) }], details: {} };
    },
  });
}
