// Requests a path of the package's own web servers, as a browser would.

import { get, Server as WebServer } from "node:http";
import { Server } from "node:net";
import { handlers } from "./channel.ts";
import { patiently } from "./settle.ts";
import { packageSite } from "./state.ts";
import { wrap } from "./wrap.ts";

const servers = new Set<Server>();
/** How long a request may stay unanswered, in milliseconds. A stream of events never ends. */
const patience = 300;

export function watchWebServers(): void {
  wrap(Server.prototype, "listen", (proceed, server) => {
    if (server instanceof WebServer && packageSite("anywhere")) servers.add(server);
    return proceed();
  });
  handlers.visit = async (path: string) => {
    const ports = [...servers].map((server) => server.address()).filter((address) => typeof address === "object" && address !== null);
    if (ports.length === 0) throw new Error("the package has no web server open");
    for (const { address, port } of ports) {
      const request = get({ host: address === "::1" ? address : "127.0.0.1", port, path, agent: false }, (response) => response.on("error", () => undefined).resume());
      await patiently(new Promise((ended) => request.on("error", ended).on("close", ended)), patience);
      request.destroy();
    }
  };
}
