import { expect, test } from "vitest";
import { kit, range } from "../features/support.ts";
import { startTenants, triggerAll } from "./support.ts";

const backlog = range(30)
  .map((at) => `a${at}`)
  .join(" ");

const contests: [string, Parameters<typeof startTenants>][] = [
  ["a run's slot", [{ maxActiveRuns: 1 }]],
  ["concurrency", [{}, { concurrency: 1 }]],
  ["a pool", [{}, { pool: "one" }, { pools: { one: { slots: 1 } } }]],
];

test.each(contests)("keys take turns for %s, each in its own order", async (_what, settings) => {
  const { starts } = startTenants(...settings);
  await triggerAll(`${backlog} b0 b1 c0`);
  await kit.advance("1h");
  expect(starts.slice(0, 8).join(" ")).toBe("a0 a1 b0 c0 a2 b1 a3 a4");
  expect(starts.filter((id) => id.startsWith("a")).join(" ")).toBe(backlog);
});

test.each(contests)("higher runs go first for %s, and lower ones last", async (_what, settings) => {
  const { starts } = startTenants(...settings);
  await triggerAll("a0");
  await triggerAll("b0", { priority: -1 });
  await triggerAll("a1 c0");
  await triggerAll("a2", { priority: 5 });
  await triggerAll("d0", { priority: 9 });
  await kit.advance("1h");
  expect([starts.slice(0, 3), new Set(starts.slice(3, 5)), starts[5]]).toEqual([
    ["a0", "d0", "a2"],
    new Set(["a1", "c0"]),
    "b0",
  ]);
});

test.each(contests.slice(1))("one key's large map delays another's by a turn for %s", async (_what, settings) => {
  const { starts } = startTenants(...settings);
  await triggerAll("a0", { items: 200 });
  await triggerAll("b0", { items: 3 });
  await kit.advance("2m");
  expect(starts.lastIndexOf("b0")).toBeLessThan(8);
  expect(starts.filter((id) => id === "b0")).toHaveLength(3);
});

test("keys take turns for consumers", async () => {
  const { starts } = startTenants({}, {}, { maxRunners: 0, platform: "cloudflare" });
  await kit.pause("flow");
  await triggerAll(
    `${range(100)
      .map((at) => `a${at}`)
      .join(" ")} b0`,
  );
  await kit.unpause("flow");
  await kit.advance("1h");
  expect([starts.indexOf("b0") < 6, starts.length]).toEqual([true, 101]);
});
