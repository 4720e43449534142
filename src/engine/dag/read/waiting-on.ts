// Why something has not finished, in words.
import { keyCap } from "../../../contract/spec.ts";
import { endStates } from "../../../contract/states.ts";
import type { WaitingOn } from "../../../contract/views/common.ts";
import { NEVER } from "../../kernel/storage/store.ts";
import { clip, iso, isoOrNull, plural } from "../../kernel/values/text.ts";
import { isHeld, releaseAt } from "../books/run-queue.ts";
import type { Dag } from "../dag.ts";
import type { RunHeader } from "../model/header.ts";
import type { Instance } from "../model/run.ts";
import { countIn } from "../model/tally.ts";
import { runCap } from "../runs/admission.ts";
import { waits } from "../waits/table.ts";

const untimed = (kind: WaitingOn["kind"], reason: string): WaitingOn => ({
  kind,
  reason,
  until: null,
  givesUpAt: null,
});

export function runWaitingOn(dag: Dag, header: RunHeader): WaitingOn | null {
  if (header.state !== "queued") return null;
  if (isHeld(header)) {
    const [kind, reason] = header.isDebounced
      ? (["debounce", "It starts then, unless another trigger replaces it."] as const)
      : (["run_at", "It was asked to start then."] as const);
    const until = iso(releaseAt(header));
    return { kind, reason: `Held until ${until}. ${reason}`, until, givesUpAt: null };
  }
  if (dag.standing.isPaused) return untimed("paused", `The DAG is paused: ${dag.standing.pausedReason}`);
  if (header.key !== undefined && (header.keyEntry !== undefined || !dag.queue.hasSlot(header.key))) {
    const [cap, key] = [keyCap(dag.spec), header.key ? `the key "${header.key}"` : "no key"];
    return untimed(
      "key",
      cap === 1
        ? `An earlier run with ${key} has not finished.`
        : `${cap} runs with ${key} are running, which is their cap.`,
    );
  }
  if (dag.runs.runningCount < runCap(dag)) return untimed("worker", "Earlier runs are being worked off.");
  return untimed("max_active_runs", `The DAG is at its cap of ${plural(runCap(dag), "active run")}.`);
}

function explain(instance: Instance): [WaitingOn["kind"], string] {
  const { spec, wait, items } = instance;
  if (wait) return [waits[wait.kind].shownAs, waits[wait.kind].explain(instance, wait)];
  if (instance.lease) return ["execution", `Try ${instance.tries.number} is running.`];
  if (instance.state === "queued") {
    const routed = spec?.queue && `No consumer of the queue ${spec.queue} has taken it yet.`;
    return ["worker", routed ?? "It is ready, and no Worker has taken it yet."];
  }
  if (items)
    return [
      "items",
      `${items.length - countIn(items.all, endStates)} of ${plural(items.length, "item")} have not finished.`,
    ];
  const open = instance.upstream.filter((task) => !task.ended);
  const named = open.slice(0, 5).map((task) => task.shape.id);
  const rest = open.length > named.length ? ` and ${open.length - named.length} more` : "";
  return [
    "upstream",
    `It follows ${named.join(", ")}${rest}, which ${open.length === 1 ? "has" : "have"} not finished.`,
  ];
}

export function waitingOn(dag: Dag, instance: Instance): WaitingOn | null {
  const { run, wait, lease, spec, deadlineAt, timeoutAt } = instance;
  if (instance.ended) return null;
  if (run.header.state === "queued") return runWaitingOn(dag, run.header);
  const [kind, reason] = explain(instance);
  const callEndsAt = lease ? lease.claimedAt + (spec?.timeoutMs ?? 0) : NEVER;
  const givesUpAt = Math.min(
    wait?.givesUpAt ?? NEVER,
    deadlineAt,
    timeoutAt,
    callEndsAt,
    run.header.timeoutAt ?? NEVER,
  );
  return {
    kind,
    reason: clip(reason),
    step: wait?.step,
    until: isoOrNull(wait?.until),
    givesUpAt: isoOrNull(givesUpAt),
  };
}
