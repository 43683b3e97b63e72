// Carries Pi's keys and drawings past a Windows console. Pi still has that as its terminal, and so do its children.

import { handlers, send } from "./channel.ts";

export function relayTerminal(): void {
  for (const stream of [process.stdout, process.stderr]) {
    stream._writev = undefined;
    stream._write = (chunk: Buffer | string, encoding, done) => {
      // A terminal's driver does this, even in Node's raw mode.
      const text = (typeof chunk === "string" ? Buffer.from(chunk, encoding) : chunk).toString("latin1").replaceAll("\n", "\r\n");
      send({ kind: "drawn", data: Buffer.from(text, "latin1").toString("base64") });
      done();
    };
  }
  handlers.type = (keys: string | null) => void (keys && process.stdin.push(Buffer.from(keys, "base64")));
  handlers.resize = (columns: number) => {
    process.stdout.columns = columns;
    process.stdout.emit("resize");
  };
}
