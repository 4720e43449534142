import type { VirtualClock } from "../platform/clock.ts";
import type { Process } from "../platform/process.ts";
import type { Meter } from "../usage/meter.ts";
import { Connections } from "./connections.ts";
import type { ModelSettings } from "./options.ts";

// Cloudflare's own words, since they are all that code can tell these errors by.
const TOO_MANY_SUBREQUESTS =
  "Too many subrequests by single Worker invocation. To configure this limit, refer to " +
  "https://developers.cloudflare.com/workers/wrangler/configuration/#limits";
const TOO_MANY_QUERIES = "Too many API requests by single worker invocation.";
const TOO_MUCH_CPU = "Worker exceeded CPU time limit.";

/** What one invocation may use. Its tasks, and Bide's own calls, all draw on it. */
export class Budget {
  readonly connections: Connections;
  readonly #process: Process;
  readonly #settings: ModelSettings;
  readonly #clock: VirtualClock;
  readonly #meter: Meter;
  #cpuMs = 0;
  #subrequests = 0;
  #d1Queries = 0;

  constructor(process: Process, settings: ModelSettings, clock: VirtualClock, meter: Meter) {
    this.connections = new Connections(settings.connections);
    this.#process = process;
    this.#settings = settings;
    this.#clock = clock;
    this.#meter = meter;
  }

  /** An object's calls are charged to its newest request. */
  renew(): void {
    this.#cpuMs = this.#subrequests = this.#d1Queries = 0;
  }

  /** Past the limit it throws, which only ends the code: nothing that the invocation does from then on is seen. */
  compute(cpuMs: number): void {
    const process = this.#process;
    if (!process.alive) throw new Error(TOO_MUCH_CPU);
    const grantedMs = Math.min(cpuMs, this.#settings.cpuLimit - this.#cpuMs);
    this.#cpuMs += grantedMs;
    if (process.kind === "consumer") this.#meter.counts.workerCpuMs += grantedMs;
    process.thread.compute(grantedMs);
    if (grantedMs === cpuMs) return;
    this.#meter.counts.killedInvocations++;
    process.killWhenFree();
    throw new Error(TOO_MUCH_CPU);
  }

  subrequests(count: number): void {
    this.#subrequests += count;
    if (count > 0 && this.#subrequests > this.#settings.subrequestLimit) throw new Error(TOO_MANY_SUBREQUESTS);
  }

  /** A query is a subrequest too. */
  d1Queries(count: number): void {
    const granted = Math.min(count, this.#settings.d1QueryLimit - this.#d1Queries);
    this.#d1Queries += granted;
    this.subrequests(granted);
    if (granted < count) throw new Error(TOO_MANY_QUERIES);
  }

  /** A subrequest that holds a connection until it is answered. Returns a function that aborts it. */
  request(durationMs: number, answered: () => void): () => void {
    this.subrequests(1);
    const process = this.#process;
    let cancel: (() => void) | undefined;
    const close = this.connections.open(() => {
      cancel = this.#clock.setTimer(process.thread.busyForMs + durationMs, () => {
        close();
        process.receive(answered);
      });
    });
    return () => {
      cancel?.();
      close();
    };
  }
}
