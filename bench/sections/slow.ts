import { setTimeout as sleep } from "node:timers/promises";
import { limits } from "../../src/contract/limits.ts";
import { taskName } from "../peers/shapes.ts";
import type { Section, SectionContext } from "../support/section.ts";
import { runToEnd, type Server, withServer } from "../support/server.ts";
import { inSequence, median, poll, timed } from "../support/timing.ts";

const options = { miniflare: { compatibilityFlags: ["nodejs_als"] } };

async function startSlowTask({ client }: Server, dagId: string, params?: unknown): Promise<void> {
  const { runId } = await client.trigger(dagId, { params });
  await poll("the slow task", 10, async () => (await client.getRun(dagId, runId)).taskCounts.running === 1);
}

/** From the trigger until the task's code begins. The Worker and this process read the same clock. */
async function timeStart({ client }: Server, dagId: string): Promise<number> {
  const triggeredAt = Date.now();
  const { runId } = await client.trigger(dagId);
  // Not `?wait=`, since a run that a caller waits for may get a runner sooner.
  await poll("the run", 50, async () => (await client.getRun(dagId, runId)).state === "success");
  return Number((await client.getTaskInstance(dagId, runId, taskName(0, 0))).output) - triggeredAt;
}

function known({ report, quick }: SectionContext): Promise<void> {
  return withServer("slow", options, async (server) => {
    await runToEnd(server, "quick");
    await runToEnd(server, "known");
    const samples = await inSequence(quick ? 1 : 5, async () => {
      // Until no consumer or runner is standing by, so that the slow task starts as it does on an idle deployment.
      await sleep(500);
      await startSlowTask(server, "known");
      // The second outlasts the slow task, so the next sample begins with nothing running.
      return { "another DAG": await timeStart(server, "quick"), "the same DAG": await timeStart(server, "known") };
    });
    for (const name of ["another DAG", "the same DAG"] as const) {
      const worstMs = Math.max(...samples.map((sample) => sample[name]));
      report.figure(`Beside a task known to be slow, a run of ${name} starts, at worst`, worstMs, "ms", {
        atMost: 100,
      });
    }
  });
}

function capped({ report, quick }: SectionContext): Promise<void> {
  return withServer("slow", options, async (server) => {
    await runToEnd(server, "capped");
    const widths = await inSequence(quick ? 1 : 5, async () => {
      const { runId } = await runToEnd(server, "capped");
      return (await server.client.getTaskInstance("capped", runId, "width")).output as { most: number; mean: number };
    });
    const title = "`concurrency: 20` with 400 tasks of 20 ms";
    report.figure(`${title}: most at once`, Math.max(...widths.map(({ most }) => most)), "", { exactly: 20 });
    report.figure(`${title}: at once on average`, median(widths.map(({ mean }) => mean)), "");
  });
}

function unknown({ report, quick }: SectionContext): Promise<void> {
  const samples = quick ? 1 : 5;
  return withServer("slow", options, async (server) => {
    const other = (): Promise<unknown> => runToEnd(server, "other");
    const same = (): Promise<unknown> => runToEnd(server, "sleeper", { ms: 0 });
    await other();
    await same();
    await startSlowTask(server, "sleeper", { ms: 30_000 });
    for (const [name, run] of [["another DAG", other] as const, ["the same DAG", same] as const]) {
      const worstMs = Math.max(...(await inSequence(samples, () => timed(run))));
      report.figure(`Beside a 30 s task, a run of ${name}, at worst`, worstMs, "ms", { atMost: 1_000 });
    }
  });
}

function parallel({ report, quick }: SectionContext): Promise<void> {
  return withServer("slow", options, async (server) => {
    await runToEnd(server, "other");
    const inFlight: number[] = [];
    const times = await inSequence(quick ? 1 : 3, async () => {
      let runId = "";
      const ms = await timed(async () => ({ runId } = await runToEnd(server, "parallel")));
      const { items } = await server.client.listTaskInstances("parallel", runId);
      inFlight.push(...items.map(({ output }) => Number(output)));
      return ms;
    });
    report.figure("200 parallel tasks that each wait 1 s", median(times) / 1000, "s", { atMost: 3 });
    report.figure("Most tasks in flight in one invocation", Math.max(...inFlight), "", {
      atMost: limits.tasksInFlight,
    });
  });
}

const cases = { unknown, known, parallel, capped };

export const slow: Section = {
  name: "slow",
  about: "slow tasks hold up nothing else",
  cases: Object.keys(cases),
  async run(context) {
    for (const [name, measure] of Object.entries(cases)) if (context.cases.includes(name)) await measure(context);
  },
};
