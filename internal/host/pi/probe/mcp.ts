// The MCP servers that extensions register. Pi's own MCP extension starts them, and registers their tools as its own.

import { ChildProcess } from "node:child_process";
import { setTimeout as delay } from "node:timers/promises";
import { emit } from "./channel.ts";
import { tellEntryPoint } from "./running.ts";
import { outOfPatience } from "./settle.ts";
import { current, loadedExtensions, real } from "./state.ts";
import type { McpServer, ToolDefinition } from "./types.ts";
import { wrap } from "./wrap.ts";

/** How long a server gets to list its tools. */
const startMs = 10_000;
const failures = new Map<string, string>();

export function mcpServers(): McpServer[] {
  return (current.runtime?.mcpServers?.list() ?? []).filter(({ config }) => config.enabled !== false);
}

export function serverOf(tool: ToolDefinition): McpServer | undefined {
  return tool.name.startsWith("mcp__") ? mcpServers().find(({ name }) => tool.namespace?.aliases?.includes(name)) : undefined;
}

export function toolsOf(server: McpServer): ToolDefinition[] {
  const all = loadedExtensions().flatMap(({ tools }) => [...tools.values()].map(({ definition }) => definition));
  return all.filter((tool) => tool.exposure !== "hidden" && serverOf(tool)?.name === server.name);
}

export function failureOf(server: McpServer): string | undefined {
  return toolsOf(server).length > 0 ? undefined : (failures.get(server.name) ?? "it listed no tool");
}

/** Waits until each server has listed its tools or failed. */
export async function serversStarted(): Promise<void> {
  const givenUp = outOfPatience(startMs);
  const isStarting = (server: McpServer): boolean => !failures.has(server.name) && toolsOf(server).length === 0;
  while (mcpServers().some(isStarting) && !givenUp()) await delay(20);
  for (const server of mcpServers()) {
    if (!failures.has(server.name) && failureOf(server)) failures.set(server.name, "it listed no tool");
    tellEntryPoint(real(server.extensionPath), "mcpServers", server.name, !failureOf(server));
  }
}

/** Pi tells of a server that it cannot reach only in a notice. */
export function noteServerFailures(notice: string): void {
  if (!notice.startsWith("MCP servers need attention:")) return;
  for (const [, name = "", state = ""] of notice.matchAll(/^ {2}(\S+): (failed.*|needs.*)$/gm)) {
    if (!failures.has(name)) failures.set(name, `Pi says: ${state}`);
  }
}

/** Pi's notice lacks what a server printed as it died. */
export function watchServerProcesses(): void {
  wrap(ChildProcess.prototype as ChildProcess & { spawn(): unknown }, "spawn", (proceed, child) => {
    const result = proceed();
    const server = mcpServers().find(({ config }) => JSON.stringify([config.command, ...(config.args ?? [])]) === JSON.stringify(child.spawnargs));
    if (!server) return result;
    let output = "";
    child.stderr?.on("data", (chunk: Buffer | string) => (output = (output + chunk.toString()).slice(-8000)));
    child.once("close", (code) => {
      // A negative code is that of a program that could not be started.
      if (!code || code < 0 || child.killed) return;
      const message = /^\w*Error(?: \[\w+\])?: (.*)/m.exec(output)?.[1] ?? (output.trim().split("\n").at(-1) || `exit code ${code}`);
      failures.set(server.name, `it died: ${message}`);
      emit("error", { event: `mcp:${server.name}`, path: real(server.extensionPath), message, output });
    });
    return result;
  });
}
