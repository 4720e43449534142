import { createScheduler, dag, type Task } from "bide";
import type { TriggerRule } from "../../../../src/contract/spec.ts";
import outcomes from "../../../fixtures/dag-outcomes.json";
import ruleRows from "../../../fixtures/trigger-rules.json";
import type { Answer } from "../deployment.ts";
import { act, run } from "./outside.ts";

// One task a row, below three tasks in each upstream state.
const rules = dag("rules");
const broken = rules.task("broken", { run: () => act("fail") });
const sources = new Map<string, Task>();
for (const at of [0, 1, 2]) {
  for (const [state, options] of Object.entries({
    success: { run: () => act("succeed") },
    failed: { run: () => act("fail") },
    skipped: { run: () => act("skip") },
    upstream_failed: { after: [broken], run: () => act("succeed") },
    running: { run },
  })) {
    sources.set(`${state}-${at}`, rules.task(`${state}-${at}`, options as { run: () => unknown }));
  }
}
for (const [row, { rule, upstream }] of ruleRows.entries()) {
  const after = upstream.map((state, at) => sources.get(`${state}-${at}`)!);
  rules.task(`row-${row}`, { after, triggerRule: rule as TriggerRule, run: () => act("succeed") });
}

const graphs = outcomes.map(({ id, tasks }) => {
  const graph = dag(id);
  const made = new Map<string, Task>();
  for (const task of tasks) {
    const after = task.upstream.map((taskId) => made.get(taskId)!);
    const triggerRule = task.triggerRule as TriggerRule;
    made.set(task.id, graph.task(task.id, { after, triggerRule, run: () => act(task.behaviour as Answer) }));
  }
  return graph;
});

const scheduler = createScheduler({ dags: [rules, ...graphs] });
export const { DagObject, TaskObject, RunnerObject } = scheduler;
export default scheduler;
