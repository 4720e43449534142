import { dag, SkipError, type TaskContext } from "bide";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { advanceTo, busy, down, elapsed, ending, kit, range, service, start, takes, trigger } from "./support.ts";

describe("when", () => {
  test("it sees inputs and params, and false skips without a try", async () => {
    const flow = dag("flow", { params: z.object({ least: z.number() }) });
    const size = flow.task("size", { run: () => 5 });
    flow.task("call", { after: [size], when: ({ inputs, params }) => inputs.size >= params.least, run: () => 1 });
    start([flow]);
    expect(await (await trigger("a", { least: 5 })).task("call")).toMatchObject({ state: "success" });
    expect(await (await trigger("b", { least: 6 })).task("call")).toMatchObject({ state: "skipped", tryNumber: 0 });
  });

  test("one that throws fails the task, and does not count for its circuit", async () => {
    const api = service();
    const flow = dag("flow");
    flow.task("call", { when: down, circuitBreaker: { maxFailures: 1 }, run: api.call });
    const run = await start([flow]).trigger(flow);
    expect(await ending(run)).toBe("failed at 0s");
    expect([api.calls.length, (await kit.circuit(flow, "call").get()).state]).toEqual([0, "closed"]);
  });

  test.each([
    [true, "success at 1h"],
    [false, "success at 0s"],
  ])("%s on a sleep, an event and a mapped task, which is asked once", async (wanted, end) => {
    const when = vi.fn(() => wanted);
    const flow = dag("flow");
    flow.sleep("nap", { when, duration: "1h" });
    flow.waitForEvent("go", { when, timeout: "1h", softFail: true });
    flow.task("items", { when, each: flow.task("list", { run: () => range(5) }), run: () => 1 });
    const run = await start([flow]).trigger(flow);
    expect(await ending(run)).toBe(end);
    expect(when).toHaveBeenCalledTimes(3);
    expect((await run.task("items")).state).toBe(wanted ? "success" : "skipped");
  });
});

describe("each", () => {
  function startMap(list: () => unknown, run: (context: TaskContext) => unknown) {
    const flow = dag("flow");
    const call = flow.task("call", {
      each: flow.task("list", { run: () => list() as unknown[] }),
      retryPolicy: { on: (error) => error.message === "cluster full", action: "reschedule", maxReschedules: 1 },
      run,
    });
    flow.task("collect", { after: [call], run: ({ inputs }) => inputs.call });
    return start([flow]).trigger(flow);
  }

  test("outputs are in the order of the list, whichever ends first", async () => {
    const run = await startMap(
      () => ["3m", "1m", "2m"],
      (context) => takes(String(context.item), ({ index }) => index)(context),
    );
    expect(await ending(run)).toBe("success at 3m");
    expect((await run.task("collect")).output).toEqual([0, 1, 2]);
  });

  test("each item has its own reschedule count and idempotency key", async () => {
    const api = service(({ rescheduleCount }) => rescheduleCount || busy());
    expect(await ending(await startMap(() => ["same", "same", "same"], api.call))).toBe("success at 30s");
    expect(new Set(api.calls.map(({ idempotencyKey }) => idempotencyKey)).size).toBe(3);
  });

  test("one failed item fails the task, after the others have ended", async () => {
    const run = await startMap(
      () => range(3),
      (context) => (context.index === 0 ? down() : takes("1m")(context)),
    );
    expect(await ending(run)).toBe("failed at 1m");
    expect(await run.states()).toEqual({ list: "success", call: "failed", collect: "upstream_failed" });
  });

  test("items that all skip themselves, or return nothing, arrive as null", async () => {
    const run = await startMap(
      () => range(2),
      ({ index }) => (index === 0 ? Promise.reject(new SkipError()) : undefined),
    );
    expect((await run.task("collect")).output).toEqual([null, null]);
  });

  test.each([
    ["is no list", { rows: [] }, /list|array/],
    ["is missing", undefined, /list|array/],
    ["is over the limit", range(10_001), /10,?001.*10,?000/],
  ])("an output that %s fails the task with the cause", async (_name, output, cause) => {
    const run = await startMap(() => output, down);
    expect(await run.task("call")).toMatchObject({ state: "failed", error: { message: expect.stringMatching(cause) } });
  });

  test("a failed list maps nothing", async () => {
    const run = await startMap(down, () => 1);
    expect(await run.states()).toEqual({ list: "failed", call: "upstream_failed", collect: "upstream_failed" });
  });

  test("outputs that are too large together fail their reader, and name the limit", async () => {
    const run = await startMap(
      () => range(10),
      () => "x".repeat(900_000),
    );
    expect((await run.finish()).state).toBe("failed");
    expect((await run.tasks()).map(({ error }) => error?.message).join()).toMatch(/limit/);
  });

  test("clearing only what failed runs only those items", async () => {
    const api = service(({ item, tryNumber }) => (item === 1 && tryNumber === 1 ? down() : item));
    const run = await startMap(() => range(3), api.call);
    await run.clear({ onlyFailed: true });
    expect((await run.task("collect")).output).toEqual([0, 1, 2]);
    expect(api.calls.map(({ item }) => item)).toEqual([0, 1, 2, 1]);
  });

  test("one item can be cleared or marked", async () => {
    const api = service(({ item, tryNumber }) => (item !== 0 && tryNumber === 1 ? down() : item));
    const run = await startMap(() => range(3), api.call);
    await run.clear({ taskIds: ["call"], mapIndex: 2 });
    await run.mark("call", "skipped", 1);
    expect((await run.finish()).state).toBe("success");
    expect((await run.task("collect")).output).toEqual([0, null, 2]);
  });

  test.each([[["x"]], [["x", "y", "z"]]])(
    "when the list is cleared and becomes %j, the items follow it",
    async (second) => {
      const lists = [["a", "b"], second];
      const run = await startMap(
        () => lists.shift(),
        ({ item }) => item,
      );
      await run.clear({ taskIds: ["list"], downstream: true });
      expect((await run.task("collect")).output).toEqual(second);
      expect((await run.tasks()).filter(({ taskId }) => taskId === "call")).toHaveLength(second.length);
    },
  );
});

describe("sleeps and events", () => {
  function startApproval() {
    const flow = dag("flow");
    const after = [flow.sleep("nap", { duration: "90d" })];
    const approval = flow.waitForEvent("approval", { after, schema: z.object({ by: z.string() }), timeout: "60d" });
    flow.task("act", { after: [approval], run: ({ inputs }) => inputs.approval.by });
    return start([flow]).trigger(flow);
  }

  test("both wait for months, past the retention", async () => {
    const run = await startApproval();
    expect(elapsed((await run.task("nap")).waitingOn?.until)).toBe("90d");
    await advanceTo("140d");
    await run.sendEvent("approval", { by: "finance" });
    expect(await ending(run)).toBe("success at 140d");
    expect(await run.tasks()).toMatchObject([{}, { sentBy: "test" }, { output: "finance" }]);
  });

  test("an event's timeout counts from when it is ready, and a late event is refused", async () => {
    const run = await startApproval();
    expect(await ending(run)).toBe("failed at 150d");
    await expect(run.sendEvent("approval", { by: "finance" })).rejects.toMatchObject({ kind: "conflict" });
  });

  test("an early event is kept for months, and a second, different one is refused", async () => {
    const run = await startApproval();
    await run.sendEvent("approval", { by: "finance" });
    await expect(run.sendEvent("approval", { by: "sales" })).rejects.toMatchObject({ kind: "conflict" });
    expect(await ending(run)).toBe("success at 90d");
    expect((await run.task("act")).output).toBe("finance");
  });

  test("an event is kept for a run that is still queued", async () => {
    const flow = dag("flow");
    flow.waitForEvent("go", { timeout: "1h" });
    await start([flow]).pause(flow);
    const run = await trigger();
    await run.sendEvent("go", 7);
    await kit.unpause(flow);
    expect(await run.task("go")).toMatchObject({ state: "success", output: 7 });
  });

  test("a cleared approval is asked for again", async () => {
    const run = await startApproval();
    await run.sendEvent("approval", { by: "finance" });
    await ending(run);
    await run.clear({ taskIds: ["approval"], downstream: true });
    expect((await run.task("approval")).state).toBe("waiting");
    await run.sendEvent("approval", { by: "sales" });
    expect((await run.task("act")).output).toBe("sales");
  });

  test("a minted URL is the same on every try, and is no good for another task", async () => {
    const urls: string[] = [];
    const flow = dag("flow");
    flow.task("ask", { retries: 1, run: ({ eventUrl }) => urls.push(eventUrl("one")) > 1 || down() });
    flow.waitForEvent("one", { timeout: "1d" });
    flow.waitForEvent("two", { timeout: "1d" });
    const run = await start([flow]).trigger(flow, { runId: "a b?#" });
    await advanceTo("1m");
    const [url = ""] = urls;
    expect(urls).toEqual([url, url]);
    await expect(kit.postEvent(url.replace("/one?", "/two?"), 1)).rejects.toThrow(/key|URL/);
    await kit.postEvent(url, 1);
    expect(await run.states()).toEqual({ ask: "success", one: "success", two: "waiting" });
  });

  test("minting a URL for a task that takes no event fails with the cause", async () => {
    const flow = dag("flow");
    flow.task("ask", { run: ({ eventUrl }) => eventUrl("ask") });
    const run = await start([flow]).trigger(flow);
    expect((await run.task("ask")).error?.message).toMatch(/waitForEvent/);
  });
});

test.each([
  ["a Map", new Map(), /Map/],
  ["a Set", [new Set()], /Set/],
  ["a bigint", { id: 1n }, /bigint/],
  ["NaN", { mean: NaN }, /NaN/],
  ["too much", "é".repeat(600_000), /limit/],
])("an output with %s fails the task, and downstream does not run", async (_name, output, cause) => {
  const flow = dag("flow");
  flow.task("next", { after: [flow.task("call", { run: () => output })], run: () => 1 });
  const run = await start([flow]).trigger(flow);
  expect(await run.tasks()).toMatchObject([
    { state: "failed", output: null, error: { message: expect.stringMatching(cause) } },
    { state: "upstream_failed" },
  ]);
});
