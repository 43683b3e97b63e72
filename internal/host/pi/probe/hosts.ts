// Leads a connection to a host that has a stand-in there. The proxy does that for the clients that use it, and an agent of an SDK's own does not.

import { Socket } from "node:net";
import { isRecord } from "./breach.ts";

export function redirectHosts(): void {
  const { hosts, url } = JSON.parse(process.env.PIVERIFY_STAND_INS ?? "{}") as { hosts?: string[]; url: string };
  if (!hosts) return;
  const pattern = new RegExp(`^(${hosts.map((host) => host.replaceAll(".", "\\.").replaceAll("*", ".*")).join("|")})\\.?$`, "i");
  const hasStandIn = (host: unknown): boolean => typeof host === "string" && pattern.test(host) && !/^(localhost|127\.[\d.]+|::1)$/.test(host);
  const { hostname, port } = new URL(url);
  const connect = Reflect.get(Socket.prototype, "connect") as (...args: unknown[]) => Socket;
  Socket.prototype.connect = function (this: Socket, ...args: unknown[]): Socket {
    // Node's own callers put their arguments in one list. TLS keeps the first options, and checks the certificate against those.
    const given = Array.isArray(args[0]) ? (args[0] as unknown[]) : args;
    if (isRecord(given[0]) && hasStandIn(given[0].host)) given[0] = { ...given[0], host: hostname, port: Number(port) };
    return connect.apply(this, args);
  };
}
