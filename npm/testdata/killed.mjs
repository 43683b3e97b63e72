import { openPi } from "piverify/test";

const pi = await openPi({ package: "demo", pi: "1.10.0", mocks: { read: () => process.kill(process.pid, "SIGKILL") } });
console.log((await pi.call("pid")).text);
await pi.call("read", { path: "a" });
