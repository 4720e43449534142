import type { QueueMessage } from "../../contract/protocol.ts";
import type { LogLevel } from "../../contract/states.ts";
import type { Process } from "./process.ts";

/** One await of a process on the platform. */
export interface Call {
  from: Process;
  to: "dag" | "task" | "queue" | "runner" | "history" | "storage";
  /** The object's name, the lane, or "". */
  name: string;
  command: string;
  input: unknown;
}

/** All that differs between the test kit, where the platform behaves, and the simulator, where it does not. */
export interface Conditions {
  /** The bindings that a process sees. */
  env(process: Process): object;
  /** Takes a call to its target, where `perform` gives it effect, and the answer back. */
  carry<Result>(call: Call, perform: () => Promise<Result>): Promise<Result>;
  /** What arrives when a value is sent, so that no two processes share memory. */
  copy<Value>(value: Value): Value;
  /** The batches in which sent messages arrive. */
  deliveries(messages: QueueMessage[]): { delayMs: number; messages: QueueMessage[] }[];
  /** How late each firing of a due alarm is. With none, the alarm is dropped. */
  alarmDelays(): number[];
  log(level: LogLevel, event: string, fields: Record<string, unknown>): void;
  /** An alarm handler or a consumer threw by itself. The platform retries it all the same. */
  crashed(process: Process, error: unknown): void;
}
