// Every set-up that began is torn down, and nothing between the two runs after that.
import { ancestorsOf } from "../plan.ts";
import type { Pass } from "../witness.ts";
import type { Look, StepsWorld } from "../world.ts";

export function checkTeardowns(world: StepsWorld, look: Look): void {
  const { dagId, runId, run, instances } = look;
  const dag = world.plan.dags.find(({ id }) => id === dagId)!;
  const teardown = dag.tasks.find(({ role }) => role === "teardown");
  if (!teardown || run.endedAt === null) return;
  // What a person has marked is that person's word.
  const marked = world.witness.repairsOf(look).map((repair) => repair.marked?.taskId);
  if (marked.includes("teardown")) return;

  const ofId = world.witness.passes.filter((pass) => pass.dagId === dagId && pass.runId === runId);
  const passes = ofId.filter(({ runSeq }) => runSeq === Math.max(...ofId.map((pass) => pass.runSeq)));
  const latest = (taskId: string, before = Infinity): number =>
    Math.max(0, ...passes.filter((pass) => pass.taskId === taskId && pass.token < before).map(({ token }) => token));
  const { state, error } = instances.find(({ taskId }) => taskId === "teardown") ?? {};
  const wasKeptFromRunning =
    /Lost|Circuit|Deadline|Timeout/.test(error?.name ?? "") || (state === "skipped" && teardown.circuit === "skip");
  if (latest("setup") > latest("teardown") && !wasKeptFromRunning && run.startedAt !== null)
    world.violate("teardowns", `${dagId}/${runId} ended with its set-up in place, and its teardown is ${state}.`);
  if (latest("setup") > 0) world.judge(run.state === "cancelled" ? "tornDownAfterCancel" : "tornDown");

  // A service would answer an old key with what it did the first time.
  const pair = passes.filter(({ task }) => task.role === "setup" || task === teardown);
  for (const pass of pair) {
    const other = latest(pass.task === teardown ? "setup" : "teardown", pass.token);
    if (pair.some(({ key, token }) => key === pass.key && token < other))
      world.violate("teardowns", `${pass.id} has the key that it had before the last teardown.`);
  }

  const before = ancestorsOf(dag, teardown);
  const isBetween = ({ task }: Pass) => before.has(task.id) && ancestorsOf(dag, task).has("setup");
  for (const pass of marked.includes("setup") ? [] : passes.filter(isBetween)) {
    if (pass.task.settled.length === 0 && latest("teardown", pass.token) > latest("setup", pass.token))
      world.violate("teardowns", `${pass.id} ran after the teardown, with no new set-up.`);
  }
}
