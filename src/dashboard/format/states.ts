import type { CircuitState, RunState, TaskInstance, TaskState, WaitingOn } from "bide/client";

export type Tone = "good" | "bad" | "wait" | "warn" | "busy" | "held" | "idle";
export type State = TaskState | RunState | CircuitState | "paused" | "late" | "finished";

interface Look {
  label: string;
  tone: Tone;
  /** A path on a 16 by 16 box. States that can stand side by side differ in it, so colour is never the only sign. */
  path: string;
}

const tick = "M4.2 8.4l2.6 2.6 5-5.6";
const contacts = "M1.5 10.5h3m7 0h3";

export const looks: Record<State, Look> = {
  pending: { label: "Pending", tone: "idle", path: "M8 6a2 2 0 1 0 0 4 2 2 0 0 0 0-4" },
  queued: { label: "Queued", tone: "idle", path: "M4 8h.1M8 8h.1M12 8h.1" },
  running: { label: "Running", tone: "busy", path: "M8 3.5A4.5 4.5 0 1 0 12.5 8" },
  waiting: { label: "Waiting", tone: "wait", path: "M5 3.5h6c0 4.5-6 4.5-6 9h6c0-4.5-6-4.5-6-9" },
  up_for_retry: { label: "Up for retry", tone: "warn", path: "M12 9.5A4.2 4.2 0 1 1 11.6 5.6M12.2 3v3h-3" },
  up_for_reschedule: {
    label: "Rescheduled",
    tone: "wait",
    path: "M8 2.8a5.2 5.2 0 1 0 0 10.4A5.2 5.2 0 0 0 8 2.8M8 5.6V8l1.6 1.2",
  },
  success: { label: "Success", tone: "good", path: tick },
  failed: { label: "Failed", tone: "bad", path: "M5 5l6 6m0-6l-6 6" },
  skipped: { label: "Skipped", tone: "idle", path: "M4 5l3 3-3 3m5-6l3 3-3 3" },
  upstream_failed: { label: "Upstream failed", tone: "warn", path: "M3 8h6M7 5.5L9.5 8 7 10.5M12.5 4.5v7" },
  cancelled: { label: "Cancelled", tone: "idle", path: "M5 5h6v6H5z" },
  degraded: { label: "Degraded", tone: "warn", path: "M8 3.8v5M8 12v.1" },
  closed: { label: "Closed", tone: "good", path: `${contacts}M4.5 10.5V7h7v3.5` },
  open: { label: "Open", tone: "bad", path: `${contacts}M4.5 10.5L10 4` },
  half_open: { label: "Half open", tone: "wait", path: `${contacts}M4.5 10.5L11 7` },
  paused: { label: "Paused", tone: "idle", path: "M6 4.5v7m4-7v7" },
  late: { label: "Late", tone: "warn", path: "M4.5 13V3.5h7.5L10 6l2 2.5H4.5" },
  finished: { label: "Finished", tone: "idle", path: tick },
};

const waitLooks: Partial<Record<WaitingOn["kind"], Partial<Look>>> = {
  circuit: { label: "Held by a circuit", tone: "held" },
  pool: { label: "Waits for a slot" },
  event: { label: "Waits for an event" },
  sleep: { label: "Sleeping" },
  run: { label: "Waits for a run" },
  sensor: { label: "Not yet" },
};

/** The state in which a mapped task's items wait, if none of them is at work. */
export function itemsWaitIn({ state, itemCounts }: TaskInstance): TaskState | undefined {
  if (state !== "running" || !itemCounts || itemCounts.running || itemCounts.queued) return undefined;
  return (["up_for_reschedule", "up_for_retry", "waiting"] as const).find((waiting) => itemCounts[waiting]);
}

export const shownState = (instance: TaskInstance): TaskState => itemsWaitIn(instance) ?? instance.state;

/** Says what a waiting instance waits for, where a few words can. */
export const instanceLook = (instance: TaskInstance): Look => ({
  ...looks[shownState(instance)],
  ...(instance.waitingOn && waitLooks[instance.waitingOn.kind]),
});
