// Tells of the errors that are thrown and caught again, which only V8's debugger sees. Bun has none.

import type { Debugger, Runtime, Session } from "node:inspector";
import { describe } from "./cause.ts";
import { emit } from "./channel.ts";
import { callerInPackage } from "./state.ts";

/** Each throw costs some milliseconds, so a step that throws more than this is not watched to its end. */
const maxThrows = 100;
const receiver = "piverify.caught";

let session: Session | undefined;
let left = 0;

/** Returns what begins the watch. That is left until Pi has loaded, since its loader throws all the time. */
export async function prepareCaught(): Promise<() => void> {
  if (process.versions.bun) return () => undefined;
  const inspector = await import("node:inspector");
  const seen = new WeakSet<object>();
  Reflect.set(globalThis, Symbol.for(receiver), (error: object) => {
    if (seen.has(error)) return;
    seen.add(error);
    const caught = describe(error);
    // An error with no frame of the package's is Pi's own affair.
    if (callerInPackage(`${caught.message}\n${caught.stack}\n${caught.site ?? ""}`)) emit("caught", caught);
  });
  return () => {
    if (session) return;
    session = new inspector.Session();
    session.connect();
    session.on("Debugger.paused", ({ params }) => paused(params));
    session.post("Debugger.enable");
    watchNextStep();
  };
}

export function watchNextStep(): void {
  left = maxThrows;
  session?.post("Debugger.setPauseOnExceptions", { state: "all" });
}

function paused({ data }: Debugger.PausedEventDataType): void {
  const { subtype, objectId } = (data ?? {}) as Partial<Runtime.RemoteObject>;
  if (subtype === "error") {
    session?.post("Runtime.callFunctionOn", { objectId, silent: true, functionDeclaration: `function () { globalThis[Symbol.for("${receiver}")]?.(this); }` });
  }
  if (--left <= 0) session?.post("Debugger.setPauseOnExceptions", { state: "none" });
  session?.post("Debugger.resume");
}
