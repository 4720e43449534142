// Handing ready work to a consumer.
import { limits } from "../../contract/limits.ts";
import type { ExchangeReply, ExchangeRequest, Lease, LeasedInput, LeasedRun } from "../../contract/protocol.ts";
import type { ErrorView } from "../../contract/views/common.ts";
import { noteReply } from "./dispatch.ts";
import { fail } from "./endings.ts";
import type { Instance } from "./instance.ts";
import { claimJobs } from "./jobs.ts";
import type { Lane } from "./lane.ts";
import { describeLease, describeLeasedRun } from "./lease.ts";
import { saveNotices, takeDeliveries } from "./notices.ts";
import { fillNewDefaults, readParams } from "./params.ts";
import type { Run } from "./run.ts";
import type { DagState } from "./state.ts";
import { move } from "./transition.ts";
import { describeHole, findHole, outputBytes, readItem, readOutput } from "./values.ts";
import { findInputs } from "./wiring.ts";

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
  readonly #inputs = new Map<Instance, LeasedInput[] | ErrorView>();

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

  /** What a task cannot have fails it only if it reads it. Past the limit, that is its largest inputs. */
  #readInputs(reader: Instance, sources: Instance[]): LeasedInput[] {
    const sizes = new Map(sources.map((source) => [source, outputBytes(source)]));
    const bytes = [...sizes.values()].reduce((total, size) => total + size, 0);
    const tooLarge = new Set<Instance>();
    let room: number = limits.inputBytes;
    for (const [source, size] of bytes > room ? [...sizes].sort(([, a], [, b]) => a - b) : []) {
      if ((room -= size) < 0) tooLarge.add(source);
    }
    return sources.map((source) => {
      const taskId = source.shape.id;
      if (tooLarge.has(source)) {
        const total = `The inputs of task "${reader.shape.id}" are ${bytes} bytes. The limit is ${limits.inputBytes}`;
        return { taskId, unreadable: { name: "InputsTooLarge", message: `${total}, so it cannot read "${taskId}".` } };
      }
      return this.#once(this.#outputs, source, () => {
        const hole = findHole(source);
        if (hole) return { taskId, unreadable: describeHole(hole) };
        return { taskId, json: this.#counted(readOutput(this.#state, source)) };
      });
    });
  }

  add(instance: Instance): void {
    const state = this.#state;
    const { run, spec, parent } = instance;
    const inputs = this.#once(this.#inputs, parent, () => {
      const sources = findInputs(state, parent);
      return Array.isArray(sources) ? this.#readInputs(parent, sources) : sources;
    });
    if (!Array.isArray(inputs)) return fail(state, instance, inputs.name, inputs.message);
    const leasedRun = this.#once(this.#runs, run, () => {
      fillNewDefaults(state, run);
      return describeLeasedRun(state, run.header, this.#counted(readParams(state, run.header) ?? "{}"));
    });

    const token = state.nextId();
    move(state, instance, "running", {
      token,
      claimedAt: state.now,
      dueAt: state.now + state.settings.leaseMs,
      ranOn: this.#ranOn,
    });
    const lease = describeLease(instance, token, leasedRun, inputs);
    if (instance.mapIndex >= 0) lease.item = this.#counted(readItem(state, instance));
    this.leases.push(lease);
    this.asksGuards ||= spec?.circuit !== undefined || spec?.pool !== undefined;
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
