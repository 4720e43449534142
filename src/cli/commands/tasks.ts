import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import type { LogLine, Reschedule, TaskInstance, TaskState, Try } from "../../client/index.ts";
import { addApiCommand, collect, mapIndexOption, type OutputOptions, wholeNumber } from "./shared/parts.ts";
import { connect } from "../connection/connect.ts";
import { pollDelayMs } from "./shared/follow-run.ts";
import {
  type Columns,
  print,
  printFields,
  printJsonLine,
  printStateLine,
  printTable,
  report,
} from "../terminal/output.ts";
import { elapsed, errorText, explain, instanceName, shortTime } from "../terminal/words.ts";

interface InstanceOptions extends OutputOptions {
  mapIndex?: number;
}

const instanceColumns: Columns<TaskInstance> = {
  TASK: instanceName,
  STATE: (task) => task.state,
  TRY: (task) => task.tryNumber || null,
  RESCHEDULES: (task) => task.rescheduleCount || null,
  TOOK: elapsed,
  WHY: explain,
};

const tryColumns: Columns<Try> = {
  TRY: (each) => each.tryNumber,
  STATE: (each) => each.state,
  STARTED: (each) => shortTime(each.startedAt),
  TOOK: elapsed,
  ERROR: (each) => errorText(each.error),
  REASON: (each) => each.retryReason,
};

const rescheduleColumns: Columns<Reschedule> = {
  TRY: (each) => each.tryNumber,
  RESCHEDULE: ({ count, maxReschedules }) => (maxReschedules === null ? count : `${count} of ${maxReschedules}`),
  SOURCE: (each) => each.source,
  AT: (each) => shortTime(each.rescheduledAt),
  UNTIL: (each) => shortTime(each.wakeAt),
  REASON: (each) => each.reason,
};

export const printInstances = (tasks: TaskInstance[]): void => printTable(tasks, instanceColumns, "No tasks.");

async function list(dagId: string, runId: string, options: OutputOptions & { state?: TaskState }): Promise<void> {
  const client = connect();
  const query = { state: options.state, outputs: options.json ?? false };
  const tasks = await collect((page) => client.listTaskInstances(dagId, runId, { ...page, ...query }));
  report(options, tasks, () => printInstances(tasks));
}

async function show(
  dagId: string,
  runId: string,
  taskId: string,
  { mapIndex, ...options }: InstanceOptions,
): Promise<void> {
  const client = connect();
  const [task, tries, reschedules] = await Promise.all([
    client.getTaskInstance(dagId, runId, taskId, { mapIndex }),
    collect((page) => client.listTries(dagId, runId, taskId, { ...page, mapIndex })),
    collect((page) => client.listReschedules(dagId, runId, taskId, { ...page, mapIndex })),
  ]);
  report(options, { ...task, tries, reschedules }, () => {
    printFields({
      Task: instanceName(task),
      State: task.state,
      Why: explain(task),
      "In step": task.waitingOn?.step,
      Until: shortTime(task.waitingOn?.until ?? null),
      "Gives up at": shortTime(task.waitingOn?.givesUpAt ?? null),
      "Sent by": task.sentBy,
      Output: task.output == null ? null : JSON.stringify(task.output),
    });
    print();
    printTable(tries, tryColumns, "No tries.");
    print();
    printTable(reschedules, rescheduleColumns, "No reschedules.");
  });
}

const printLogLine = ({ at, tryNumber, level, message }: LogLine): void =>
  printStateLine(`${at}  try ${tryNumber}`, level.padEnd(5), message);

async function logs(
  dagId: string,
  runId: string,
  taskId: string,
  { mapIndex, try: tryNumber, follow, json }: InstanceOptions & { try?: number; follow?: boolean },
): Promise<void> {
  const client = connect();
  let cursor: string | undefined;
  for (let quietPolls = 0; ; quietPolls++) {
    const page = await client.listLogs(dagId, runId, taskId, { mapIndex, tryNumber, cursor });
    for (const line of page.items) (json ? printJsonLine : printLogLine)(line);
    if (page.items.length > 0) quietPolls = 0;
    cursor = page.nextCursor ?? page.followCursor ?? cursor;
    if (page.nextCursor !== null) continue;
    if (!follow || page.finished) return;
    await sleep(pollDelayMs(quietPolls));
  }
}

export function addTaskCommands(program: Command): void {
  const tasks = program.command("tasks").description("list a run's tasks, or show one");
  addApiCommand(tasks, {
    usage: "list <dag> <run>",
    description: "list a run's task instances, with each item of a mapped task",
    examples: ["bide tasks billing us-january", "bide tasks billing us-january --state failed"],
    isDefault: true,
  })
    .option("--state <state>", "only instances in this state")
    .action(list);

  addApiCommand(tasks, {
    usage: "show <dag> <run> <task>",
    description: "show a task instance with its tries and reschedules",
    examples: ["bide tasks show billing us-january extract"],
  })
    .addOption(mapIndexOption())
    .action(show);

  addApiCommand(program, {
    usage: "logs <dag> <run> <task>",
    description: "print a task's log",
    examples: ["bide logs billing us-january extract --follow"],
  })
    .option("-f, --follow", "keep printing until the task ends")
    .option("--try <n>", "only this try", wholeNumber)
    .addOption(mapIndexOption())
    .action(logs);
}
