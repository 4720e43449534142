import type { LogLine } from "../../contract/history.ts";
import { byteLength } from "../../engine/kernel/values/json.ts";
import { limits } from "../../contract/limits.ts";
import type { Lease, LogChunk } from "../../contract/protocol.ts";
import type { LogLevel } from "../../contract/states.ts";
import { clip } from "../../engine/kernel/values/text.ts";
import { formatValue } from "../../engine/kernel/values/thrown.ts";
import type { Log } from "../../define/definition.ts";
import type { Invocation } from "../invocation.ts";

/** What a line's time and level add to it. */
const LINE_BYTES = 30;
const MARKER = `[The log was cut here: a try may log ${limits.logBytesPerTry / 1024} KB.]`;

/** One execution's log. Lines are masked as they are written, and leave with the consumer's next call. */
export class TaskLog {
  readonly #invocation: Invocation;
  readonly #lease: Lease;
  readonly #unsent: Set<TaskLog>;
  #lines: LogLine[] = [];
  #bytes: number;
  #part = 0;
  readonly log: Log;

  constructor(invocation: Invocation, lease: Lease, unsent: Set<TaskLog>) {
    this.#invocation = invocation;
    this.#lease = lease;
    this.#unsent = unsent;
    this.#bytes = lease.loggedBytes ?? 0;
    const at =
      (level: LogLevel) =>
      (...values: unknown[]): void =>
        this.#write(level, values);
    this.log = Object.assign(at("info"), {
      debug: at("debug"),
      info: at("info"),
      warn: at("warn"),
      error: at("error"),
    });
  }

  #write(level: LogLevel, values: unknown[]): void {
    const room = limits.logBytesPerTry - this.#bytes;
    if (room < 0) return;
    const now = this.#invocation.runtime.now();
    const message = this.#invocation.mask(values.map(formatValue).join(" "));
    const bytes = byteLength(JSON.stringify(message)) + LINE_BYTES;
    this.#bytes += bytes;
    this.#unsent.add(this);
    if (bytes <= room) {
      this.#lines.push([now, level, message]);
      return;
    }
    // A character takes up to six bytes in JSON.
    const kept = Math.floor(room / 6);
    if (kept > LINE_BYTES) this.#lines.push([now, level, clip(message, kept)]);
    this.#lines.push([now, "warn", MARKER]);
  }

  take(): LogChunk {
    const { run, taskId, mapIndex, token, tryNumber } = this.#lease;
    const lines = this.#lines;
    this.#lines = [];
    this.#unsent.delete(this);
    return { runId: run.runId, taskId, mapIndex, token, tryNumber, part: this.#part++, lines, bytes: this.#bytes };
  }
}
