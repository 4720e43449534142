import type { Command } from "commander";
import type { DagSummary, DagTask } from "../../client/index.ts";
import { changedOptions } from "../../contract/plain-options.ts";
import { addApiCommand, collect, type OutputOptions, wholeNumber } from "./shared/parts.ts";
import { connect } from "../connection/connect.ts";
import { type Columns, print, printFields, printTable, report } from "../terminal/output.ts";
import { shortTime, timeInZone } from "../terminal/words.ts";

const stateOf = (dag: DagSummary): string => (dag.removed ? "removed" : dag.paused ? "paused" : "active");

const dagColumns: Columns<DagSummary> = {
  DAG: (dag) => dag.dagId,
  STATE: stateOf,
  TASKS: (dag) => dag.taskCount,
  "LAST RUN": (dag) => dag.recentRuns[0]?.state,
  "NEXT TICK": (dag) => shortTime(dag.nextTick),
  SCHEDULE: (dag) => dag.schedule?.description,
};

/** The options that bear on the task and have no column of their own. `--json` has them all. */
function otherOptions(task: DagTask): string | null {
  const plain = changedOptions(task).filter(({ name }) => name !== "retries" && name !== "pool");
  const options = plain.map(({ name, value }) => (value === true ? name : `${name}=${value}`));
  if (task.retries > 0) options.push(`retryDelay=${task.retryDelay}`);
  if (task.retries > 0 && task.backoff === "exponential") options.push(`maxRetryDelay=${task.maxRetryDelay}`);
  if (task.interval !== null) options.push(`interval=${task.interval}`);
  if (task.intervalBackoff === "exponential") options.push(`maxInterval=${task.maxInterval}`);
  return [...options, ...task.callbacks].join(" ") || null;
}

const asTakenBy = ({ settled }: DagTask, taskId: string): string =>
  settled.includes(taskId) ? `settled(${taskId})` : taskId;

function kindOf(task: DagTask): string {
  const roles = [
    task.teardownOf && `teardown of ${task.teardownOf}`,
    task.each && `each of ${asTakenBy(task, task.each)}`,
  ];
  return roles.filter(Boolean).join(", ") || task.kind;
}

const taskColumns: Columns<DagTask> = {
  TASK: (task) => task.taskId,
  KIND: kindOf,
  RETRIES: (task) => task.retries,
  CIRCUIT: ({ circuitBreaker }) => circuitBreaker && `opens at ${circuitBreaker.maxFailures}`,
  POOL: (task) => task.pool,
  RULE: (task) => task.triggerRule,
  OPTIONS: otherOptions,
  AFTER: (task) => task.upstream.map((taskId) => asTakenBy(task, taskId)).join(", ") || null,
};

async function list({ search, tag, ...options }: OutputOptions & { search?: string; tag?: string }): Promise<void> {
  const client = connect();
  const dags = await collect((page) => client.listDags({ ...page, search, tag }));
  report(options, dags, () => printTable(dags, dagColumns, "No DAGs."));
}

async function show(dagId: string, options: OutputOptions): Promise<void> {
  const dag = await connect().getDag(dagId);
  report(options, dag, () => {
    printFields({
      DAG: dag.dagId,
      State: stateOf(dag),
      "Paused because": dag.pausedReason,
      Description: dag.description,
      Tags: dag.tags.join(", "),
      Schedule: dag.schedule && `${dag.schedule.description} (${dag.schedule.expression}, ${dag.timezone})`,
      Except: dag.except.join(", "),
      "Next tick": shortTime(dag.nextTick),
      Webhook: dag.webhook && `${dag.webhook.path} (${dag.webhook.scheme})`,
      Params: dag.paramsSchema && Object.keys(dag.paramsSchema.properties ?? {}).join(", "),
      Overlap: dag.overlap === "allow" ? null : dag.overlap,
      "Most active runs": dag.maxActiveRuns,
      "Has a key": dag.hasKey ? "yes" : null,
      "Most for one key": dag.maxActiveRunsPerKey,
      Debounce: dag.debounce,
      Priority: dag.priority === null ? "by a function" : dag.priority || null,
      Timeout: dag.timeout,
      Deadline: dag.deadline,
      Callbacks: dag.callbacks.join(", "),
      "Active runs": dag.activeRuns,
    });
    print();
    printTable(dag.tasks, taskColumns, "No tasks.");
  });
}

async function ticks(dagId: string, options: OutputOptions & { after?: string; limit: number }): Promise<void> {
  const client = connect();
  const times = await collect((page) => client.listTicks(dagId, { ...page, after: options.after }), options.limit);
  if (options.json || times.length === 0) return report(options, times, () => print(`${dagId} has no tick to come.`));

  const { timezone } = await client.getDag(dagId);

  printTable(times, { TICK: shortTime, [`IN ${timezone}`]: timeInZone(timezone) }, "");
}

export function addDagCommands(program: Command): void {
  const dags = program.command("dags").description("list the DAGs, or show one");
  addApiCommand(dags, {
    usage: "list",
    description: "list the DAGs",
    examples: ["bide dags", "bide dags --tag finance"],
    isDefault: true,
  })
    .option("--search <text>", "part of the id, the description or a tag")
    .option("--tag <tag>", "only DAGs with this tag")
    .action(list);

  addApiCommand(dags, {
    usage: "show <dag>",
    description: "show a DAG and its tasks",
    examples: ["bide dags show billing"],
  }).action(show);

  addApiCommand(program, {
    usage: "ticks <dag>",
    description: "print the next times that a schedule fires",
    examples: ["bide ticks billing", "bide ticks billing --after 2027-03-27 --limit 48"],
  })
    .option("--after <time>", "ISO 8601 (default: now)")
    .option("-n, --limit <n>", "how many", wholeNumber, 10)
    .action(ticks);
}
