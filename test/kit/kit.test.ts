import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as realSleep } from "node:timers/promises";
import { dag } from "bide";
import { createTestKit } from "bide/testing";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";

function pipeline() {
  const orders = dag("orders", { params: z.object({ count: z.number().default(2) }) });
  const fetched = orders.task("fetch", {
    retries: 1,
    retryDelay: "10m",
    timeout: "1m",
    run: ({ params }) => params.count,
  });
  orders.task("double", { after: [fetched], run: ({ inputs }) => inputs.fetch * 2 });
  return orders;
}

const broken = () => {
  throw new Error("Broken");
};

describe("runs", () => {
  test("a trigger does all the work that is due", async () => {
    const orders = pipeline();
    const run = await createTestKit({ dags: [orders] }).trigger(orders, { params: { count: 21 } });
    expect(await run.states()).toEqual({ fetch: "success", double: "success" });
    expect((await run.task("double")).output).toBe(42);
  });

  test("a retry comes when the clock reaches it, and tries and logs are kept", async () => {
    const kit = createTestKit({ dags: [pipeline()] });
    kit.replace("orders", "fetch", ({ tryNumber, log }) => {
      log(`try ${tryNumber}`);
      return tryNumber === 1 ? broken() : 1;
    });
    const run = await kit.trigger("orders");
    await kit.advance("9m59s");
    expect(await run.states()).toEqual({ fetch: "up_for_retry", double: "pending" });
    await kit.advance("1s");
    expect((await run.get()).state).toBe("success");
    expect(await run.tries("fetch")).toMatchObject([{ error: { message: "Broken" } }, { state: "success" }]);
    expect((await run.logs("fetch")).filter(({ level }) => level === "info")).toMatchObject([
      { message: "try 1", tryNumber: 1 },
      { message: "try 2", tryNumber: 2 },
    ]);
  });

  test("a replacement holds in one kit, until it is undone", async () => {
    const orders = pipeline();
    const [kit, other] = [createTestKit({ dags: [orders] }), createTestKit({ dags: [orders] })];
    const undo = kit.replace(orders, "fetch", broken);
    const run = await kit.trigger(orders);
    expect((await run.finish()).state).toBe("failed");
    expect((await (await other.trigger(orders)).get()).state).toBe("success");
    undo();
    await run.clear({ onlyFailed: true });
    expect((await run.get()).state).toBe("success");
  });

  test("an event ends a wait of weeks, and finish says what a run is stuck on", async () => {
    const refund = dag("refund");
    refund.waitForEvent("approval", { schema: z.object({ ok: z.boolean() }), timeout: "90d" });
    const run = await createTestKit({ dags: [refund] }).trigger(refund);
    await expect(run.finish()).rejects.toThrow(/did not end within 30d\. "approval": /);
    await expect(run.sendEvent("approval", { ok: "yes" })).rejects.toThrow(/ok/);
    await run.sendEvent("approval", { ok: true });
    expect(await run.task("approval")).toMatchObject({ state: "success", output: { ok: true } });
  });

  test("alerts are recorded and not sent", async () => {
    const channel = vi.fn<() => void>();
    const kit = createTestKit({ dags: [pipeline()], alerts: [channel] });
    kit.replace("orders", "double", broken);
    await kit.trigger("orders");
    expect(kit.alerts).toMatchObject([{ kind: "run_failed", dagId: "orders" }]);
    expect(channel).not.toHaveBeenCalled();
  });

  test("a deploy loses the running task at no cost in tries", async () => {
    const kit = createTestKit({ dags: [pipeline()] });
    const undo = kit.replace("orders", "fetch", ({ signal }) => kit.sleep("50s", signal));
    const run = await kit.trigger("orders");
    undo();
    await kit.deploy({ dags: [pipeline()] });
    expect((await run.finish()).state).toBe("success");
    expect(await run.task("fetch")).toMatchObject({ tryNumber: 1, redeliveryCount: 1 });
  });
});

describe("time", () => {
  test("the clock waits for a task that does real work", async () => {
    const server = createServer((_request, response) => void realSleep(30).then(() => response.end("7")));
    await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
    onTestFinished(() => void server.close());
    const kit = createTestKit({ dags: [pipeline()], patience: "1m" });
    kit.replace("orders", "fetch", async () =>
      (await fetch(`http://127.0.0.1:${(server.address() as AddressInfo).port}`)).json(),
    );
    const run = await kit.trigger("orders");
    expect(await run.task("double")).toMatchObject({ state: "success", output: 14 });
    expect(kit.now.getTime() - Date.parse("2027-01-01T00:00:00Z")).toBeLessThan(1000);
  });

  test("a task can take virtual time, and be timed out in it", async () => {
    const kit = createTestKit({ dags: [pipeline()], patience: "1m" });
    kit.replace("orders", "fetch", async ({ tryNumber, signal }) => {
      await kit.sleep(tryNumber === 1 ? "2m" : "30s", signal);
      return 1;
    });
    const run = await kit.trigger("orders");
    await kit.advance("59s");
    expect((await run.task("fetch")).state).toBe("running");
    expect((await run.finish()).state).toBe("success");
    expect((await run.tries("fetch"))[0]?.error?.name).toBe("TimeoutError");
  });

  test("a task that hangs holds the clock only as long as the kit's patience", async () => {
    const kit = createTestKit({ dags: [pipeline()], patience: "10ms" });
    kit.replace("orders", "fetch", () => new Promise(() => {}));
    expect((await (await kit.trigger("orders")).finish()).state).toBe("failed");
  });

  test("it works under fake timers", async () => {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const run = await createTestKit({ dags: [pipeline()] }).trigger("orders");
    expect((await run.get()).state).toBe("success");
  });
});

test("an error inside the scheduler rejects the call, and is not retried for ever", async () => {
  const kit = createTestKit({ dags: [pipeline()] });
  // As on a Node that is too old.
  const groupBy = vi.spyOn(Map, "groupBy").mockImplementation(broken);
  onTestFinished(() => groupBy.mockRestore());
  await expect(kit.trigger("orders")).rejects.toThrow("The scheduler itself threw");
});

test("mistakes are refused with their cause", async () => {
  const kit = createTestKit({ dags: [pipeline()] });
  expect(() => kit.replace("orders", "fecth", broken)).toThrow('Did you mean "fetch"?');
  expect(() => kit.circuit("orders", "fetch")).toThrow("has no circuit");
  await expect(kit.trigger("order")).rejects.toThrow('Did you mean "orders"?');
  await expect(kit.trigger("orders", { params: { cuont: 1 } })).rejects.toThrow('unknown key "cuont"');
  await expect(kit.advanceTo("2026-01-01")).rejects.toThrow("has passed");
  await expect(Promise.all([kit.advance("1m"), kit.advance("1m")])).rejects.toThrow("Await each call");
});
