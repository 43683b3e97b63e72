import { appendFileSync } from "node:fs";
import { test } from "node:test";
import { openPi } from "piverify/test";

test("another worker gets the same install, and may leave its session open", async () => {
  const pi = await openPi({ package: "demo", pi: "1.10.0" });
  appendFileSync("installs.log", (await pi.call("install")).text);
});
