// All that the engine asks of a platform. Cloudflare gives one, and the test kit another on a virtual clock.
import type { Caller, DagCommands, TaskCommands } from "../../contract/commands.ts";
import type { HistoryRecord } from "../../contract/history.ts";
import type { QueueMessage } from "../../contract/protocol.ts";
import type { LogLevel } from "../../contract/states.ts";
import type { Store } from "./storage/store.ts";

export interface Runtime {
  /** The Worker's bindings, as tasks receive them. */
  env: object;
  now(): number;
  /** Returns a function that cancels the timer. */
  setTimer(delayMs: number, fire: () => void): () => void;
  /** Unguessable, and safe in a URL. */
  randomId(): string;
  /** These reject with a Refusal when the object turns the call down, and with any other error when the outcome is unknown. */
  callDag: Caller<DagCommands>;
  callTask: Caller<TaskCommands>;
  /** At most 100 messages. */
  send(lane: string, messages: QueueMessage[]): Promise<void>;
  hasRunners(lane: string): boolean;
  /** Sets the alarm of a RunnerObject. The same three names give the same object. */
  startRunner(dagId: string, runnerId: string, lane: string): Promise<void>;
  /** All or nothing. A batch is a few MB at most, and no record is over 1 MB. */
  writeHistory(records: HistoryRecord[]): Promise<void>;
  /** The Worker's own structured log. */
  log(level: LogLevel, event: string, fields: Record<string, unknown>): void;
}

export interface ObjectStorage extends Store {
  /** Rolls back the writes, and `setAlarm`, if `action` throws. */
  transaction<Result>(action: () => Result): Result;
  /** Resolves once all that is written is durable. */
  sync(): Promise<void>;
  /** What the object holds, of the 10 GB that it may. */
  sizeBytes(): number;
  getAlarm(): Promise<number | null>;
  setAlarm(atMs: number): void;
}
