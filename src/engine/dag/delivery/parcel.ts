import { limits } from "../../../contract/limits.ts";
import {
  REPLY_ONLY,
  VALUE_REFERENCE,
  type ExchangeRequest,
  type Lease,
  type LeasedInput,
  type LeasedRun,
} from "../../../contract/protocol.ts";
import type { ErrorView } from "../../../contract/views/common.ts";
import { guardsOf } from "../../kernel/names.ts";
import type { Dag } from "../dag.ts";
import type { Instance, Run } from "../model/run.ts";
import { giveUp, interrupt } from "../tasks/endings.ts";
import { move } from "../tasks/move.ts";
import { findInputs } from "../tasks/wiring.ts";
import { faultOf, inputId, inputOf, readInput, type Input } from "./inputs.ts";
import { describeLease, describeLeasedRun, describeSteps } from "./lease.ts";
import { leaseMsFor } from "./pacing.ts";

/** What a lease, and each of its inputs, adds to a reply besides its values. */
const LEASE_LENGTH = 300;
const INPUT_LENGTH = 40;

interface Inputs {
  inputs: LeasedInput[];
  length: number;
}

/** Those that do not fit the limit on inputs, once all the smaller ones have been taken. */
function largestOf(inputs: Input[]): Set<Input> {
  let room: number = limits.inputBytes;
  return new Set(inputs.toSorted((a, b) => a.bytes - b.bytes).filter(({ bytes }) => (room -= bytes) < 0));
}

/** The leases of one reply. A large value is read and sent once, or not at all if the consumer has it. */
export class Parcel {
  readonly leases: Lease[] = [];
  values: Record<string, string> | undefined;
  length = 0;
  longestLeaseMs = 0;
  asksGuards = false;
  readonly #dag: Dag;
  readonly #request: ExchangeRequest;
  readonly #runs = new Map<Run, LeasedRun>();
  readonly #inputs = new Map<Instance, Inputs | ErrorView>();

  constructor(dag: Dag, request: ExchangeRequest) {
    this.#dag = dag;
    this.#request = request;
  }

  add(instance: Instance): void {
    const dag = this.#dag;
    const { run, spec, guards } = instance;
    const found = this.#inputsOf(instance);
    if (!("inputs" in found)) {
      interrupt(dag, instance);
      return giveUp(dag, instance, found);
    }
    const leasedRun = this.#runs.get(run) ?? this.#describeRun(run);
    const token = dag.nextId();
    const leaseMs = leaseMsFor(dag, instance);
    this.longestLeaseMs = Math.max(this.longestLeaseMs, leaseMs);
    const asks = instance.runsCode ? guardsOf(dag.id, spec) : undefined;
    move(dag, instance, "lease", {
      phase: "leased",
      token,
      claimedAt: dag.now,
      expiresAt: dag.now + leaseMs,
      asks,
    });
    instance.guards = (guards?.circuit ?? guards?.pool) === undefined ? undefined : { ...guards, token };
    const { lane, ranOn } = this.#request;
    instance.tries.ranOn = lane !== "" && ranOn === "runner" ? `${lane}_RUNNER` : lane || ranOn;

    const lease = describeLease(instance, token, leasedRun, found.inputs);
    if (instance.isItem) lease.item = dag.values.readItem(instance);
    if (instance.steps) {
      lease.steps = describeSteps(dag, instance);
      for (const [, , text] of lease.steps?.page.rows ?? []) this.length += text.length;
    }
    this.leases.push(lease);
    this.length += LEASE_LENGTH + leasedRun.params.length + found.length + (lease.item?.length ?? 0);
    this.asksGuards ||= asks !== undefined;
  }

  /** For params that have a row of their own. Undefined if their run was deleted. */
  params(seq: number): string | undefined {
    const { params } = this.#dag;
    return this.#keepable(params.idOf(seq), () => params.read({ seq }));
  }

  #describeRun(run: Run): LeasedRun {
    const { header } = run;
    this.#dag.params.fillNewDefaults(header, () => this.#dag.runs.editHeader(run));
    const described = describeLeasedRun(header, header.params ?? this.params(header.seq) ?? "{}");
    this.#runs.set(run, described);
    return described;
  }

  #inputsOf({ parent, isItem }: Instance): Inputs | ErrorView {
    const known = this.#inputs.get(parent);
    if (known) return known;
    const sources = findInputs(this.#dag, parent);
    const found = Array.isArray(sources) ? this.#readInputs(parent, sources, isItem) : sources;
    this.#inputs.set(parent, found);
    return found;
  }

  /** What a task cannot have fails it only if it reads it. Past the limit, that is its largest inputs. */
  #readInputs(reader: Instance, sources: Instance[], isForItems: boolean): Inputs {
    const given = sources.map((source) => inputOf(reader, source));
    const bytes = given.reduce((total, input) => total + input.bytes, 0);
    const tooLarge = bytes > limits.inputBytes ? largestOf(given) : undefined;
    const inputs = given.map((input): LeasedInput => {
      const taskId = input.source.shape.id;
      if (tooLarge?.has(input)) {
        const total = `The inputs of task "${reader.shape.id}" are ${bytes} bytes. The limit is ${limits.inputBytes}`;
        return { taskId, unreadable: { name: "InputsTooLarge", message: `${total}, so it cannot read "${taskId}".` } };
      }
      const unreadable = faultOf(this.#dag.values, input);
      return unreadable ? { taskId, unreadable } : { taskId, json: this.#output(input, isForItems) };
    });
    return { inputs, length: inputs.reduce((total, { json }) => total + INPUT_LENGTH + (json?.length ?? 0), 0) };
  }

  #output(input: Input, isForItems: boolean): string | undefined {
    const id = input.bytes > this.#dag.sizes.sharedValueLength ? inputId(input) : undefined;
    if (id === undefined) return this.#read(input);
    return isForItems
      ? this.#keepable(id, () => this.#read(input))
      : this.#refer(REPLY_ONLY + id, () => this.#read(input));
  }

  #read(input: Input): string | undefined {
    const json = readInput(this.#dag.values, input);
    if (input.source.items) this.#dag.runs.dropCopies(input.source);
    return json;
  }

  /** A value that many replies will need goes by its digest, under which a Worker can keep it. */
  #keepable(id: string, read: () => string | undefined): string | undefined {
    const { digests, sizes } = this.#dag;
    const known = digests.get(id);
    if (known !== undefined) return this.#refer(known, read);
    const json = read();
    return json === undefined || json.length <= sizes.sharedValueLength
      ? json
      : this.#refer(digests.add(id, json), () => json);
  }

  #refer(name: string, read: () => string | undefined): string | undefined {
    if (this.values?.[name] === undefined && !this.#request.keptValues?.includes(name)) {
      const json = read();
      if (json === undefined) return undefined;
      (this.values ??= {})[name] = json;
      this.length += json.length;
    }
    return VALUE_REFERENCE + name;
  }
}
