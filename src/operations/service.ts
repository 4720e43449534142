import type { Caller } from "../contract/commands.ts";
import { createMask } from "../engine/kernel/secrets/mask.ts";
import { Refusal } from "../engine/kernel/refusal.ts";
import type { Runtime } from "../engine/kernel/runtime.ts";
import type { Definitions } from "../define/definition.ts";
import { ownDatabase } from "../history/owner.ts";

/** The deployment, as operations reach it. Its calls reject with a Refusal or with Unavailable. */
export interface Service extends Pick<Runtime, "callDag" | "callTask" | "now" | "setTimer" | "randomId"> {
  definitions: Definitions;
  env: Cloudflare.Env;
  /** Hides the Worker's secrets in a text that is about to be stored. */
  mask: (text: string | undefined) => string | undefined;
  /** Runs one of history's queries on the Worker's database. */
  history: <Args extends unknown[], Result>(
    query: (db: D1Database, ...args: Args) => Promise<Result>,
    ...args: Args
  ) => Promise<Result>;
}

/** What every operation works on: the deployment, and who asks. */
export interface Scope extends Service {
  /** The name in the audit trail. */
  actor: string;
  /** Set for a request over HTTP. `baseUrl` is where it reached Bide. */
  http?: { baseUrl: string; byOperator: boolean };
}

/** A part of the platform did not answer, so whether the call took effect is unknown. */
export class Unavailable extends Error {
  override readonly name = "Unavailable";
}

/** For `.catch`: passes a Refusal on, and makes any other error an outage of `part`. */
export const outageOf =
  (part: string) =>
  (cause: unknown): never => {
    throw cause instanceof Refusal ? cause : new Unavailable(`${part} did not answer.`, { cause });
  };

const objectOutage = outageOf("A Durable Object");
const historyOutage = outageOf("The D1 database");

/** D1 can hang as well as fail. */
const QUERY_LIMIT_MS = 10_000;

/** Waits for `work`, and past the limit gives what `late` gives or throws. The work itself goes on. */
export function waitAtMost<Result>(
  clock: Pick<Runtime, "setTimer">,
  limitMs: number,
  work: Promise<Result>,
  late: () => Result,
): Promise<Result> {
  let cancel = (): void => {};
  const timeUp = new Promise<void>((resolve) => (cancel = clock.setTimer(limitMs, resolve)));
  return Promise.race([work, timeUp.then(late)]).finally(cancel);
}

export const historyTimedOut = (): never => historyOutage(new Error("A query to D1 ran out of time."));

function markingOutages<Commands>(call: Caller<Commands>): Caller<Commands> {
  return (name, command, input) => call(name, command, input).catch(objectOutage);
}

export function createService(runtime: Runtime, definitions: Definitions): Service {
  return {
    definitions,
    env: runtime.env as Cloudflare.Env,
    callDag: markingOutages(runtime.callDag),
    callTask: markingOutages(runtime.callTask),
    history(query, ...args) {
      const answer = ownDatabase(runtime)
        .then((db) => query(db, ...args))
        .catch(historyOutage);
      return waitAtMost(runtime, QUERY_LIMIT_MS, answer, historyTimedOut);
    },
    now: () => runtime.now(),
    setTimer: (delayMs, fire) => runtime.setTimer(delayMs, fire),
    randomId: () => runtime.randomId(),
    mask: (text) => text && createMask(runtime.env, definitions.unmasked)(text),
  };
}
