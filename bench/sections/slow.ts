import { limits } from "../../src/contract/limits.ts";
import type { Section } from "../support/section.ts";
import { runToEnd, type Server, withServer } from "../support/server.ts";
import { inSequence, median, poll, timed } from "../support/timing.ts";

const options = { miniflare: { compatibilityFlags: ["nodejs_als"] } };

async function startSleeper({ client }: Server): Promise<void> {
  const { runId } = await client.trigger("sleeper", { params: { ms: 30_000 } });
  await poll("the sleeper", 10, async () => (await client.getRun("sleeper", runId)).taskCounts.running === 1);
}

export const slow: Section = {
  name: "slow",
  about: "slow tasks hold up nothing else",
  async run({ report, quick }) {
    const samples = quick ? 1 : 5;
    await withServer("slow", options, async (server) => {
      const other = (): Promise<unknown> => runToEnd(server, "other");
      const same = (): Promise<unknown> => runToEnd(server, "sleeper", { ms: 0 });
      await other();
      await same();
      await startSleeper(server);
      for (const [name, run] of [["another DAG", other] as const, ["the same DAG", same] as const]) {
        const worstMs = Math.max(...(await inSequence(samples, () => timed(run))));
        report.figure(`Beside a 30 s task, a run of ${name}, at worst`, worstMs, "ms", { atMost: 1_000 });
      }
    });

    await withServer("slow", options, async (server) => {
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
  },
};
