import { openPi } from "piverify/test";
import { expect, test } from "vitest";

const lcov = "coverage/pi.info";

test("lists the titles", async () => {
  await using pi = await openPi({ lcov });
  const result = await pi.call("search", { query: "cats" });
  expect(result.text).toBe("First\nSecond");
  expect(result.details).toEqual({ count: 2 });
});

test("gives the model what it found", async () => {
  await using pi = await openPi({ lcov, http: { "api.finder.example": ({ query }) => ({ json: { hits: [{ title: `All about ${query.q}` }] } }) } });
  const turn = await pi.when("Look up owls", [{ calls: "search", with: { query: "owls" } }, ({ messages }) => `I read: ${messages.at(-1)?.text}`]);
  expect(turn.text).toBe("I read: All about owls");
  expect(turn.notify).toMatchInlineSnapshot(`
    [
      {
        "level": "info",
        "text": "Hits for owls: 1",
      },
    ]
  `);
});
