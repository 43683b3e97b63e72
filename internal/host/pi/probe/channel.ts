// One ordered stream of JSON lines to piverify, the same in every mode of Pi.

import { once } from "node:events";
import { openSync, writeSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { createInterface } from "node:readline";
import { describe } from "./cause.ts";
import type { Setup } from "./types.ts";

/** The requests that piverify can make, by name. */
export const handlers: Record<string, (params: never) => unknown> = {};

const waiting = new Map<number, (result: never) => void>();
let socket: Socket;
/** The file that takes the records in place of the socket, which then only announces them. */
let spool: number | undefined;
let lastId = 0;

export async function open(setup: Setup): Promise<void> {
  socket = connect({ host: "127.0.0.1", port: setup.port, noDelay: true });
  // piverify has been killed, and nothing else would end this process.
  socket.on("close", () => process.kill(process.pid, "SIGKILL"));
  await once(socket, "connect");
  createInterface({ input: socket })
    .on("line", (line) => void receive(JSON.parse(line) as Incoming))
    .on("error", () => socket.destroy());
  // The probe must not be what keeps Pi alive.
  socket.unref();
  send({ token: setup.token });
  if (setup.spool) spool = openSync(setup.spool, "a");
}

interface Incoming {
  id: number;
  method?: string;
  data: never;
}

async function receive({ id, method, data }: Incoming): Promise<void> {
  if (!method) {
    waiting.get(id)?.(data);
    waiting.delete(id);
    if (waiting.size === 0) socket.unref();
    return;
  }
  try {
    const handler = handlers[method];
    if (!handler) throw new Error(`the probe has no method ${method}`);
    send({ reply: id, data: await handler(data) });
  } catch (error) {
    send({ reply: id, error: describe(error).message });
  }
}

let events = 0;

/** Counts all that has been emitted or asked. */
export function emitted(): number {
  return events + lastId;
}

/** Tells piverify of something that happened. */
export function emit(kind: string, data: object = {}): void {
  events++;
  send({ kind, data });
}

/** Asks piverify a question. By the answer, it has read all that was emitted before. */
export function ask<T>(kind: string, data: object = {}): Promise<T> {
  return new Promise((resolve) => {
    waiting.set(++lastId, resolve);
    socket.ref();
    send({ id: lastId, kind, data });
  });
}

/** Writes at once where it can, so that nothing is lost when Pi exits. */
export function send(record: object): void {
  let rest = Buffer.from(`${serialize(record)}\n`);
  const fd = spool ?? (socket as unknown as { _handle?: { fd?: number } })._handle?.fd ?? -1;
  if (fd < 0) {
    socket.write(rest);
    return;
  }
  while (rest.length > 0) {
    try {
      rest = rest.subarray(writeSync(fd, rest));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EAGAIN") return;
    }
  }
  if (spool !== undefined) socket.write(".");
}

/** A package's values may hold cycles and big integers, which must not fail the probe. */
export function serialize(record: object): string {
  const ancestors: unknown[] = [];
  return JSON.stringify(record, function (this: unknown, _key, value: unknown) {
    if (typeof value === "bigint") return value.toString();
    if (typeof value !== "object" || value === null) return value;
    ancestors.length = ancestors.indexOf(this) + 1;
    if (ancestors.includes(value)) return "[circular]";
    ancestors.push(value);
    return value;
  });
}
