// The one place where objects are called.
import type { Caller, DagCommands, TaskCommands } from "../../contract/commands.ts";
import { isOverload } from "../../engine/kernel/overload.ts";
import { OUTDATED, readAnswer } from "./wire.ts";

export interface HostStub {
  /** With `code`, an object that runs other code may answer OUTDATED and do nothing. */
  call(command: string, input: string, code?: string): Promise<string>;
  restartFor(code: string): Promise<void>;
}

export interface Objects {
  /** A new stub each time. */
  stub(name: string): HostStub;
  /** The signature of the code that this call expects the object to run, if the caller can tell. */
  codeFor?: (name: string) => string | undefined;
  /** Keeps stubs from call to call. */
  kept?: Map<string, HostStub>;
}

/**
 * The commands that do no more when sent twice than once. A consumer's own calls, such as `exchange`, and a
 * TaskObject's `wake` are not here, since their senders repeat them and two loops would multiply.
 */
const REPEATABLE: ReadonlySet<string> = new Set<keyof DagCommands | keyof TaskCommands>([
  "trigger",
  "sendEvent",
  "sendStepEvent",
  "findStepEvent",
  "listSteps",
  "listState",
  "getState",
  "hear",
  "setPaused",
  "visit",
  "raiseAlert",
  "assetUpdated",
  "syncHistory",
  "checkEventKey",
  "getRun",
  "getRunGraph",
  "getProgress",
  "listInstances",
  "getInstance",
  "getStatus",
  "getTaskIds",
  "getBackfill",
  "listBackfills",
  "pendingNotices",
  "getCircuit",
  "getPool",
]);

/** Short, since a webhook's sender waits about ten seconds. */
const RETRY_DELAYS_MS = [100, 400, 1_600];

/** An object that restarts itself fails its open calls with `durableObjectReset` alone. */
const isTransient = (error: unknown): boolean =>
  error instanceof Error &&
  !isOverload(error) &&
  (Reflect.get(error, "retryable") === true || Reflect.get(error, "durableObjectReset") === true);

/** A call that is held open and then repeated still ends when it first would have. */
function afterWaiting(input: unknown, waitedMs: number): unknown {
  const { waitMs } = (input ?? {}) as { waitMs?: number };
  return waitMs ? { ...(input as object), waitMs: Math.max(0, waitMs - waitedMs) } : input;
}

export function callerOf<Commands>(objects: Objects): Caller<Commands> {
  async function send(name: string, command: string, input: string, code?: string): Promise<string> {
    const stub = objects.kept?.get(name) ?? objects.stub(name);
    objects.kept?.set(name, stub);
    let answer: string;
    try {
      answer = await stub.call(command, input, code);
    } catch (error) {
      // Many errors break a stub for good.
      objects.kept?.delete(name);
      throw error;
    }
    if (answer !== OUTDATED || code === undefined) return answer;
    // It rejects when it works, as the object goes down under the call.
    await stub.restartFor(code).catch(() => {});
    objects.kept?.delete(name);
    // Whichever code is there now is the one that the platform wants there.
    return send(name, command, input);
  }

  return async (name, command, input) => {
    const startedAtMs = Date.now();
    const code = objects.codeFor?.(name);
    for (let attempt = 0; ; attempt++) {
      const sent = attempt === 0 ? input : afterWaiting(input, Date.now() - startedAtMs);
      try {
        return readAnswer(await send(name, command, JSON.stringify(sent), code)) as never;
      } catch (error) {
        const delayMs = RETRY_DELAYS_MS[attempt];
        if (delayMs === undefined || !REPEATABLE.has(command) || !isTransient(error)) throw error;
        await new Promise((resolve) => setTimeout(resolve, delayMs * (0.5 + Math.random())));
      }
    }
  };
}
