import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";

interface Hit {
  title: string;
}

async function search(query: string, signal?: AbortSignal): Promise<Hit[]> {
  const key = process.env.FINDER_API_KEY;
  if (!key) throw new Error("Set FINDER_API_KEY.");
  const address = `https://api.finder.example/v1/search?q=${encodeURIComponent(query)}`;
  const response = await fetch(address, { headers: { authorization: `Bearer ${key}` }, signal });
  if (!response.ok) throw new Error(`Finder answered ${response.status}.`);
  return ((await response.json()) as { hits: Hit[] }).hits;
}

export default function (pi: ExtensionAPI): void {
  pi.registerTool({
    name: "search",
    label: "Search",
    description: "Searches the web.",
    parameters: Type.Object({ query: Type.String() }),
    async execute(_id, { query }, signal, _onUpdate, ctx) {
      const titles = (await search(query, signal)).slice(0, 10).map((hit) => hit.title);
      ctx.ui.notify(`Hits for ${query}: ${titles.length}`);
      return { content: [{ type: "text", text: titles.join("\n") }], details: { count: titles.length } };
    },
  });
}
