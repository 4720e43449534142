// Why something has not finished, in words.
import { isTaskFinished } from "../../contract/states.ts";
import { NEVER } from "../../engine/kernel/store.ts";
import { clip, isoOrNull, plural } from "../../engine/kernel/values/text.ts";
import type { WaitingOn } from "../../contract/views/common.ts";
import { runCap } from "./admission.ts";
import type { Instance } from "./instance.ts";
import type { RunHeader } from "./run.ts";
import type { DagState } from "./state.ts";

const untimed = (kind: WaitingOn["kind"], reason: string): WaitingOn => ({
  kind,
  reason,
  until: null,
  givesUpAt: null,
});

export function runWaitingOn(state: DagState, header: RunHeader): WaitingOn | null {
  if (header.state !== "queued") return null;
  const { paused } = state.meta;
  if (paused) return untimed("paused", `The DAG is paused: ${paused.reason}`);
  if (header.queueEntry === undefined)
    return untimed("key", `An earlier run with the key "${header.key}" has not finished.`);
  if (state.runningCount < runCap(state)) return untimed("worker", "Earlier runs are being worked off.");
  return untimed("max_active_runs", `The DAG is at its cap of ${plural(runCap(state), "active run")}.`);
}

function explain(instance: Instance): [WaitingOn["kind"], string] {
  const { run, shape, spec, wait } = instance;
  const because = instance.retryReason ?? instance.error?.message;
  const cause = because === undefined ? "." : `: ${because}`;
  switch (wait?.kind) {
    case undefined:
      break;
    case "retry":
      return [wait.kind, `Try ${instance.tries} failed and will be retried${cause}`];
    case "reschedule":
      return [wait.kind, `Rescheduled ${plural(instance.reschedules ?? 0, "time")} in this try${cause}`];
    case "sensor":
      return [wait.kind, `Not yet, after ${plural(instance.pokes ?? 0, "poke")}.`];
    case "concurrency":
      return [wait.kind, `The task is at its concurrency of ${spec?.concurrency}.`];
    case "past":
      return [wait.kind, `It depends on the past, and has not succeeded in the run "${wait.reason}".`];
    case "event":
      return [wait.kind, "Its event has not come."];
    case "sleep":
      return [wait.kind, "It is sleeping."];
    default:
      return [wait?.kind ?? "worker", wait?.reason ?? "Earlier work is being worked off."];
  }
  if (instance.state === "queued") {
    return [
      "worker",
      spec?.queue === undefined
        ? "It is ready, and no Worker has taken it yet."
        : `No consumer of the queue ${spec.queue} has taken it yet.`,
    ];
  }
  if (instance.isLeased) return ["execution", `Try ${instance.tryNumber} is running.`];
  if (instance.items !== undefined) {
    const left = run.itemsOf(instance).filter((item) => !isTaskFinished(item.state)).length;
    return ["items", `${left} of ${plural(instance.items, "item")} have not finished.`];
  }
  const open = shape.upstream.map((task) => run.task(task)).filter((task) => !isTaskFinished(task.state));
  const named = open.slice(0, 5).map((task) => task.shape.id);
  const rest = open.length > named.length ? ` and ${open.length - named.length} more` : "";
  return [
    "upstream",
    `It follows ${named.join(", ")}${rest}, which ${open.length === 1 ? "has" : "have"} not finished.`,
  ];
}

export function waitingOn(state: DagState, instance: Instance): WaitingOn | null {
  if (isTaskFinished(instance.state)) return null;
  const { header } = instance.run;
  if (header.state === "queued") return runWaitingOn(state, header);
  const [kind, reason] = explain(instance);
  const timesOutAt = instance.isLeased ? (instance.claimedAt ?? 0) + (instance.spec?.timeoutMs ?? 0) : NEVER;
  const givesUpAt = Math.min(instance.wait?.givesUpAt ?? NEVER, instance.endsAt, timesOutAt, header.timeoutAt ?? NEVER);
  // An event has no expected time, so its wait lasts until the timeout.
  const until = kind === "event" ? instance.timeoutAt : instance.wait?.until;
  return { kind, reason: clip(reason), until: isoOrNull(until), givesUpAt: isoOrNull(givesUpAt) };
}
