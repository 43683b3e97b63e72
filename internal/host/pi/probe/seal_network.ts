// Refuses connections to any listener but piverify's, the package's own and the granted ones.

import dns from "node:dns";
import { existsSync } from "node:fs";
import { isIP } from "node:net";
import { binding, errno, limits, note, refusal, unseen } from "./seal_base.ts";
import { canWrite, real } from "./seal_files.ts";
import { movePaths } from "./seal_moves.ts";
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

export function sealNetwork(): void {
  sealTCP();
  sealUDP();
  sealPipes();
  if (!limits.outside) sealNames();
}

function isLoopback(host: string): boolean {
  return /^(::ffff:)?127\.|^(::1?|0\.0\.0\.0)$/.test(host);
}

/** Which outside address belongs to a granted name is not known here. */
function isGranted(host: string, port: number): boolean {
  if (!isLoopback(host)) return limits.outside;
  return unseen.started || (limits.ports ?? []).some((granted) => granted === "" || granted === String(port));
}

function refuseAddress(host: string, port: number): number {
  return refuseConnection(isIP(host) === 6 ? `[${host}]:${port}` : `${host}:${port}`);
}

function refuseConnection(target: string): number {
  note("connect", target);
  return errno("ECONNREFUSED");
}

function sealUDP(): void {
  const udp = binding<{ UDP: Methods<(...args: unknown[]) => number> }>("udp_wrap").UDP.prototype;
  const own = new Set<number | undefined>();
  for (const name of ["bind", "bind6"]) {
    wrap(udp, name, (proceed, socket) => {
      const failure = proceed();
      const bound: { port?: number } = {};
      if (!failure && socket.getsockname(bound) === 0) own.add(bound.port);
      return failure;
    });
  }
  const reach = (proceed: () => number, host: unknown, port: unknown): number =>
    typeof host !== "string" || isGranted(host, Number(port)) || (isLoopback(host) && own.has(Number(port))) ? proceed() : refuseAddress(host, Number(port));
  for (const name of ["connect", "connect6"]) wrap(udp, name, (proceed, _socket, host, port) => reach(proceed, host, port));
  // On a connected socket, a send has no host.
  for (const name of ["send", "send6"]) wrap(udp, name, (proceed, _socket, _request, _data, _count, port, host) => reach(proceed, host, port));
}

function sealTCP(): void {
  const tcp = binding<{ TCP: { prototype: TCP } }>("tcp_wrap").TCP.prototype;
  const servers = new Set<TCP>();
  const onChosenPort = new WeakSet<TCP>();
  const answers = (server: TCP, host: string, port: number): boolean => {
    const own: { address?: string; port?: number } = {};
    if (server.getsockname(own) !== 0 || own.port !== port) return false;
    if (!limits.strict) return isLoopback(host);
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
      const allowed = limits.listeners.includes(`${host}:${port}`) || isGranted(host, port);
      return allowed || [...servers].some((server) => answers(server, host, port)) ? proceed() : refuseAddress(host, port);
    });
  }
}

function sealPipes(): void {
  const pipe = binding<{ Pipe: { prototype: Pipe } }>("pipe_wrap").Pipe.prototype;
  const own = new Set<string>();
  // Linux's abstract sockets and Windows's pipes are not files.
  const isFile = (name: string): boolean => !name.startsWith("\0") && process.platform !== "win32";
  wrap(pipe, "bind", (proceed, _pipe, name) => {
    if (isFile(name) && !canWrite(name, false)) return note("write", real(name, false)), errno("EACCES");
    const failure = proceed();
    if (!failure) own.add(name);
    return failure;
  });
  wrap(pipe, "connect", (proceed, _pipe, _request, name) => {
    if (!isFile(name)) return own.has(name) || unseen.started || limits.ports?.includes("") ? proceed() : refuseConnection(name.replace("\0", "@"));
    const path = real(name, true);
    const granted = (limits.sockets ?? []).some((socket) => `${path}/`.startsWith(`${real(socket, true)}/`));
    return granted || canWrite(path, true) || !existsSync(path) ? proceed() : refuseConnection(path);
  });
  movePaths(pipe, "bind", [0]);
  movePaths(pipe, "connect", [1]);
}

/** A name server is a listener too. */
function sealNames(): void {
  const isLocal = (host: string): boolean => !host || host === "localhost" || isIP(host) !== 0;
  const refused = (host: string): Error => (note("lookup", host), Object.assign(refusal("EAI_AGAIN", `to look up ${host}`), { syscall: "getaddrinfo", hostname: host }));
  type Lookups = Record<string, (host: string, ...rest: unknown[]) => unknown>;
  for (const [name, allows] of Object.entries({ lookup: isLocal, lookupService: () => false })) {
    wrap(dns as unknown as Lookups, name, (proceed, _dns, host, ...rest) => (allows(host) ? proceed() : process.nextTick(rest.at(-1) as () => void, refused(host))));
    wrap(dns.promises as unknown as Lookups, name, (proceed, _dns, host) => (allows(host) ? proceed() : Promise.reject(refused(host))));
  }
  const resolver = binding<{ ChannelWrap: Methods<(query: { oncomplete(code: string): void }, host: string) => number> }>("cares_wrap").ChannelWrap.prototype;
  for (const name of Object.getOwnPropertyNames(resolver).filter((name) => /^query|^getHostBy/.test(name))) {
    wrap(resolver, name, (_proceed, _resolver, query, host) => {
      note("lookup", host);
      process.nextTick(() => query.oncomplete("ECONNREFUSED"));
      return 0;
    });
  }
}
