// Refuses connections to any listener but piverify's and the package's own.

import dns from "node:dns";
import { isIP } from "node:net";
import { binding, errno, refusal } from "./seal_base.ts";
import { canWrite } from "./seal_files.ts";
import { wrap } from "./wrap.ts";

interface TCP {
  bind(host: string, port: number): number;
  bind6(host: string, port: number): number;
  listen(): number;
  connect(request: object, host: string, port: number): number;
  connect6(request: object, host: string, port: number): number;
  getsockname(into: { address?: string; port?: number }): number;
}

interface Pipe {
  bind(name: string): number;
  connect(request: object, name: string): number;
}

type Methods<F> = { prototype: Record<string, F> };

/** Each of listeners is HOST:PORT. */
export function sealNetwork(listeners: string[]): void {
  sealTCP(listeners);
  sealPipes();
  sealNames();
  const udp = binding<{ UDP: Methods<() => number> }>("udp_wrap").UDP.prototype;
  for (const call of ["bind", "connect", "send"]) for (const name of [call, `${call}6`]) wrap(udp, name, () => errno("EACCES"));
}

function sealTCP(listeners: string[]): void {
  const tcp = binding<{ TCP: { prototype: TCP } }>("tcp_wrap").TCP.prototype;
  const servers = new Set<TCP>();
  const onChosenPort = new WeakSet<TCP>();
  const answers = (server: TCP, host: string, port: number): boolean => {
    const own: { address?: string; port?: number } = {};
    if (server.getsockname(own) !== 0 || own.port !== port) return false;
    // On macOS and Windows a server for all addresses can share a port with another's server for one, which then gets the connection.
    const forAll = !onChosenPort.has(server) && (own.address === "::" || (own.address === "0.0.0.0" && host === "127.0.0.1"));
    return ["127.0.0.1", "::1"].includes(host) && (own.address === host || forAll);
  };
  for (const name of ["bind", "bind6"] as const) {
    wrap(tcp, name, (proceed, server, _host, port) => {
      if (port) onChosenPort.add(server);
      return proceed();
    });
  }
  wrap(tcp, "listen", (proceed, server) => {
    const failure = proceed();
    if (!failure) servers.add(server);
    return failure;
  });
  for (const name of ["connect", "connect6"] as const) {
    wrap(tcp, name, (proceed, _socket, _request, host, port) => {
      const named = listeners.includes(name === "connect" ? `${host}:${port}` : `[${host}]:${port}`);
      return named || [...servers].some((server) => answers(server, host, port)) ? proceed() : errno("ECONNREFUSED");
    });
  }
}

function sealPipes(): void {
  const pipe = binding<{ Pipe: { prototype: Pipe } }>("pipe_wrap").Pipe.prototype;
  const own = new Set<string>();
  // Linux's abstract sockets and Windows's pipes are not files.
  const isFile = (name: string): boolean => !name.startsWith("\0") && process.platform !== "win32";
  wrap(pipe, "bind", (proceed, _pipe, name) => {
    const failure = isFile(name) && !canWrite(name, false) ? errno("EACCES") : proceed();
    if (!failure) own.add(name);
    return failure;
  });
  wrap(pipe, "connect", (proceed, _pipe, _request, name) => ((isFile(name) ? canWrite(name, true) : own.has(name)) ? proceed() : errno("ECONNREFUSED")));
}

/** A name server is a listener too. */
function sealNames(): void {
  const isLocal = (host: string): boolean => !host || host === "localhost" || isIP(host) !== 0;
  const refused = (host: string): Error => refusal("EAI_AGAIN", `to look up ${host}`);
  type Lookups = Record<string, (host: string, ...rest: unknown[]) => unknown>;
  for (const [name, allows] of Object.entries({ lookup: isLocal, lookupService: () => false })) {
    wrap(dns as unknown as Lookups, name, (proceed, _dns, host, ...rest) => (allows(host) ? proceed() : process.nextTick(rest.at(-1) as () => void, refused(host))));
    wrap(dns.promises as unknown as Lookups, name, (proceed, _dns, host) => (allows(host) ? proceed() : Promise.reject(refused(host))));
  }
  const resolver = binding<{ ChannelWrap: Methods<(query: { oncomplete(code: string): void }) => number> }>("cares_wrap").ChannelWrap.prototype;
  for (const name of Object.getOwnPropertyNames(resolver).filter((name) => /^query|^getHostBy/.test(name))) {
    wrap(resolver, name, (_proceed, _resolver, query) => {
      process.nextTick(() => query.oncomplete("ECONNREFUSED"));
      return 0;
    });
  }
}
