import { openPi } from "piverify/test";
import { expect, test } from "vitest";

test("says when the service is down", async () => {
  await using pi = await openPi({ http: { "api.finder.example": { status: 503 } } });
  await expect(pi.call("search", { query: "cats" })).rejects.toThrow("Finder answered 503.");
});

test("asks for a key", async () => {
  await using pi = await openPi({ env: { FINDER_API_KEY: "" } });
  const result = await pi.call("search", { query: "cats" }, { expect: { error: true } });
  expect(result.text).toBe("Set FINDER_API_KEY.");
  expect(result.http["api.finder.example"]).toEqual([]);
});
