// Handing ready work to a consumer.
import { limits } from "../limits.ts";
import type { ExchangeReply, ExchangeRequest, Lease, LeasedInput, LeasedRun } from "../protocol.ts";
import { failUndefined } from "./activation.ts";
import { noteReply } from "./dispatch.ts";
import { fail } from "./endings.ts";
import type { Instance } from "./instance.ts";
import { claimJobs } from "./jobs.ts";
import type { Lane } from "./lane.ts";
import { describeLease, describeLeasedRun } from "./lease.ts";
import { saveNotices, takeDeliveries } from "./notices.ts";
import type { Run } from "./run.ts";
import type { DagState } from "./state.ts";
import { move } from "./transition.ts";
import { outputBytes, readList, readOutput, readParams } from "./values.ts";

/** A reply takes no further lease once it carries this much. */
const REPLY_BYTES = 4 * 1024 * 1024;

/** The leases of one reply. What they have in common is read, and sent, once. */
class Parcel {
  readonly leases: Lease[] = [];
  bytes = 0;
  asksGuards = false;
  readonly #state: DagState;
  readonly #ranOn: string;
  readonly #runs = new Map<Run, LeasedRun>();
  readonly #outputs = new Map<Instance, LeasedInput>();
  readonly #inputs = new Map<Instance, LeasedInput[]>();

  constructor(state: DagState, ranOn: string) {
    this.#state = state;
    this.#ranOn = ranOn;
  }

  #once<Key, Value>(known: Map<Key, Value>, key: Key, read: () => Value): Value {
    if (!known.has(key)) known.set(key, read());
    return known.get(key) as Value;
  }

  #counted<Text extends string | undefined>(text: Text): Text {
    this.bytes += text?.length ?? 0;
    return text;
  }

  add(instance: Instance): void {
    const state = this.#state;
    const { run, shape, spec, parent } = instance;
    if (!spec) return failUndefined(state, instance);
    if (!this.#inputs.has(parent)) {
      const bytes = shape.inputs.reduce((total, task) => total + outputBytes(run.task(task)), 0);
      if (bytes > limits.inputBytes) {
        const message = `The inputs of task "${shape.id}" are ${bytes} bytes. The limit is ${limits.inputBytes}.`;
        return fail(state, instance, "InputsTooLarge", message);
      }
    }
    const inputs = this.#once(this.#inputs, parent, () =>
      shape.inputs.map((task) => {
        const source = run.task(task);
        return this.#once(this.#outputs, source, () => ({
          taskId: source.shape.id,
          json: this.#counted(readOutput(state, source)),
        }));
      }),
    );
    const leasedRun = this.#once(this.#runs, run, () =>
      describeLeasedRun(state, run.header, this.#counted(readParams(state, run.header) ?? "{}")),
    );

    const token = state.nextId();
    move(state, instance, "running", {
      token,
      claimedAt: state.now,
      dueAt: state.now + state.settings.leaseMs,
      ranOn: this.#ranOn,
    });
    const lease = describeLease(instance, token, leasedRun, inputs);
    if (shape.each !== undefined && instance.mapIndex >= 0) {
      lease.item = this.#counted(readList(state, run.task(shape.each))?.[instance.mapIndex]);
    }
    this.leases.push(lease);
    this.asksGuards ||= spec.circuit !== undefined || spec.pool !== undefined;
  }
}

export function claim(state: DagState, lane: Lane, request: ExchangeRequest, revoked: number[]): ExchangeReply {
  const parcel = new Parcel(state, lane.name || request.ranOn);
  const fits = (instance: Instance | undefined): instance is Instance =>
    instance !== undefined && (instance.spec?.timeoutMs ?? 0) <= request.timeLeftMs;

  const suspect = request.idle && request.want > 0 ? lane.peek(true) : undefined;
  if (fits(suspect)) parcel.add(suspect);
  const alone = parcel.leases.length > 0;
  const jobs = alone ? [] : claimJobs(state, lane, Math.min(request.want, request.freeSlots));

  while (!alone && parcel.bytes < REPLY_BYTES) {
    const next = lane.peek(false);
    // A pool's slots come back only with a report, so claiming ahead would just park the rest.
    const most = next?.spec?.pool === undefined ? request.want : Math.min(request.want, request.freeSlots);
    if (!fits(next) || parcel.leases.length + jobs.length >= most) break;
    parcel.add(next);
  }

  saveNotices(state);
  const reply: ExchangeReply = {
    leases: parcel.leases,
    jobs,
    revoked,
    notices: takeDeliveries(state, parcel.asksGuards),
  };
  if (alone) reply.alone = true;
  if (lane.readyCount > 0) reply.more = true;
  noteReply(state, lane, request, reply);
  return reply;
}
