import { describe, expect } from "vitest";
import { bytesPerSecond } from "../support/traffic.ts";
import { confirm, press, runIs, says, test, wait } from "./harness.ts";

const RUN = "/dags/wide/runs/open";
/** Longer than the slow polls, so that they count. */
const SECONDS = 16;

describe("at 5,000 tasks", () => {
  test.for([
    [RUN, ".node small"],
    [`${RUN}/tasks/task-4321`, ".node.selected small"],
    ["/dags/wide", "a.grid-cell"],
    ["/dags/wide/graph", ".node"],
    ["/dags/wide/durations", ".empty"],
  ] as const)("%s moves under 50 KB a second", async ([path, drawn], { bide, open }) => {
    await bide.api.triggerBatch("wide", [{ runId: "open" }, { runId: "second" }, { runId: "third" }]);
    const page = await open("/pools");
    await page.getByRole("heading", { name: "bank" }).waitFor();
    const moved = await bytesPerSecond(page, SECONDS, async () => {
      await page.goto(bide.url + path);
      await page.locator(drawn).first().waitFor();
    });
    expect(moved).toBeGreaterThan(500);
    expect(moved).toBeLessThan(50_000);
  });

  test("a task far down is followed once it is in view, and a clear counts them all", async ({ bide, open }) => {
    await bide.api.trigger("wide", { runId: "followed" });
    const page = await open("/dags/wide/runs/followed");
    await page.locator(".blocker-task", { hasText: "first" }).waitFor();
    await page.getByLabel("Find a task").fill("task-4321");
    const node = page.locator(".node", { hasText: "task-4321" });
    await node.getByText("Pending").waitFor();
    await bide.api.markTask("wide", "followed", "first", { state: "failed" });
    await node.getByText("Upstream failed").waitFor();
    await bide.api.getRun("wide", "followed", wait);
    await page.route("**/progress?*", (route) => route.abort());
    await page.getByRole("group", { name: "Tasks over time" }).evaluate((rows) => rows.scrollTo(0, rows.scrollHeight));
    await page.getByTitle("task-4999: Upstream failed").waitFor();
    await page.getByText("This may be out of date.").waitFor();
    expect(await node.count()).toBe(1);
    await page.unrouteAll();

    await press(page, "Clear run");
    await page.getByLabel("Only what failed").uncheck();
    await confirm(page, "Clear");
    await says(page, "Cleared 5,000 tasks.");
    await runIs(page, "Running");
  });
});

test("progress has a letter for each task, the tasks asked for, and failures before waits", async ({ bide }) => {
  await bide.api.trigger("busy", { runId: "lean" });
  const read = () => bide.api.getRunProgress("busy", "lean", { tasks: [2, 99], maps: true, blockers: 2 });
  await expect.poll(async () => (await read()).blockerCount).toBe(3);
  await bide.api.markTask("busy", "lean", "early", { state: "failed" });
  expect(await read()).toMatchObject({
    taskStates: "fhgc",
    items: [{ taskId: "cities", output: null }, { taskId: "visit" }],
    blockers: [{ taskId: "early" }, { taskId: "last" }],
    blockerCount: 3,
  });
  expect((await bide.api.getLetterGrid("busy")).items).toMatchObject([{ taskStates: "fhgc" }]);
  expect(await bide.api.getDagTask("busy", "visit")).toEqual((await bide.api.getDag("busy")).tasks[3]);
  await expect(bide.api.getDagTask("busy", "vist")).rejects.toMatchObject({ status: 404 });
});
