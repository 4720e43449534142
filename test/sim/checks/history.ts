// History ends equal to the objects.
import { dequal } from "dequal";
import type { StoredInstance } from "../../../src/contract/history.ts";
import { taskStates } from "../../../src/contract/states.ts";
import type { FinalInstance, FinalRun } from "../ending.ts";
import type { World } from "../world.ts";

const iso = (atMs: number | undefined) => (atMs === undefined ? null : new Date(atMs).toISOString());

const fromObject = (view: FinalInstance) => [
  [view.state, view.tryNumber, view.rescheduleCount],
  [view.startedAt, view.endedAt, view.retryReason, view.note, view.error],
];

const fromHistory = (stored: StoredInstance) => [
  [stored.state, stored.tryNumber, stored.rescheduleCount ?? 0],
  [
    iso(stored.startedAtMs),
    iso(stored.endedAtMs),
    stored.retryReason ?? null,
    stored.note ?? null,
    stored.error ?? null,
  ],
];

export function expectEqual(world: World, what: string, inHistory: unknown, inObject: unknown): void {
  if (dequal(inHistory, inObject)) return;
  world.violate(
    "history",
    `${what}: history has ${JSON.stringify(inHistory)}, the object ${JSON.stringify(inObject)}.`,
  );
}

export function checkHistory(world: World, runs: FinalRun[]): void {
  const { history } = world.platform;
  const [records, pages] = [history.read("run"), history.read("instances")];
  for (const { key, dag, view, runSeq, instances } of runs) {
    const isOfRun = (record: { dagId: string; runSeq: number }) => record.dagId === dag.id && record.runSeq === runSeq;
    const { params: _params, waitingOn: _waitingOn, calledBy: _calledBy, ...summary } = view;
    const record = records.find(isOfRun);
    expectEqual(world, key, record?.summary, summary);
    if (view.startedAt === null) continue;
    const states = record?.taskStates.split("").map((letter) => taskStates[letter.charCodeAt(0) - "a".charCodeAt(0)]);
    const tasks = instances.filter(({ mapIndex }) => mapIndex === -1);
    expectEqual(
      world,
      `The tasks of ${key}`,
      states,
      tasks.map(({ state }) => state),
    );
    const stored = pages.filter(isOfRun).flatMap((page) => page.instances);
    expectEqual(world, `The number of instances of ${key}`, stored.length, instances.length);
    for (const instance of instances) {
      const row = stored.find(({ taskId, mapIndex }) => taskId === instance.taskId && mapIndex === instance.mapIndex);
      expectEqual(world, instance.key, row && fromHistory(row), fromObject(instance));
    }
  }
  const ofRuns = [...records, ...pages, ...history.read("try"), ...history.read("reschedule"), ...history.read("log")];
  const orphan = ofRuns.find(({ dagId, runSeq }) => !runs.some((run) => run.dag.id === dagId && run.runSeq === runSeq));
  if (orphan) world.violate("history", `History keeps a row of a run that is gone: ${JSON.stringify(orphan)}`);
}
