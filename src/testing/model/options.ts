import type { z } from "zod";
import {
  type Duration,
  duration,
  flag,
  kind,
  optionsOf,
  positiveDuration,
  readOptions,
  wholeNumber,
} from "../../define/options/kinds.ts";

/** The parameters of the model of Cloudflare. The limits are documented ones, and the times are assumptions. */
export interface PlatformOptions {
  /** How long a send to a queue takes. Default "60ms". */
  queueSendTime?: Duration;
  /** From a send until a free consumer can have the message. Default "1s". */
  queueDelay?: Duration;
  /** The most messages in a batch. Default 10. */
  batchSize?: number;
  /** A queue has one consumer, and doubles them after each batch that leaves a backlog, up to this. Default 250. */
  maxConsumers?: number;
  /** The routed queues whose task Worker's runners are bound beside them. Default none. */
  queuesWithRunners?: readonly string[];
  /** A call to an object, there and back. Default "30ms". */
  callTime?: Duration;
  /** The same from or to a runner, which is made near its DAG's object. Default "5ms". */
  runnerCallTime?: Duration;
  /** Until an object's write is durable. Its replies and calls wait for that. Default "15ms". */
  commitTime?: Duration;
  /** What the first call to an object or a runner takes on top. Default "250ms". */
  newObjectTime?: Duration;
  /** How late an alarm is. Default "30ms". */
  alarmDelay?: Duration;
  /** The share of alarms, from 0 to 1, that are later still. Default 0. */
  lateAlarms?: number;
  /** How much later those are, at most. Default "1m". */
  lateAlarmDelay?: Duration;
  /** A batch of history written to D1. Default "60ms". */
  d1Time?: Duration;
  /** An object with nothing under way forgets its memory after this long. Default "10s". */
  idleTime?: Duration;
  /** An invocation is killed past this much CPU time. Default "30s", and "5m" at most. */
  cpuLimit?: Duration;
  /** An invocation is killed at this age. Default "15m". */
  wallLimit?: Duration;
  /** For one invocation, with Bide's own calls and D1 queries. Default 10,000. */
  subrequestLimit?: number;
  /** For one invocation. Default 1,000. */
  d1QueryLimit?: number;
  /** How many requests an invocation may have open. The next waits its turn. Default 6. */
  connections?: number;
  /** Whether a call to an object needs one of them, which Cloudflare does not say. Default false. */
  callsUseConnections?: boolean;
  /** Decides which alarms are late. Default 1. */
  seed?: number;
}

const WHERE = "createTestKit()";
const MOST_CPU_MS = 5 * 60_000;

const platformOptions = optionsOf({
  queueSendTime: duration.prefault("60ms"),
  queueDelay: duration.prefault("1s"),
  batchSize: wholeNumber(1, 100).default(10),
  maxConsumers: wholeNumber(1, 250).default(250),
  queuesWithRunners: kind<readonly string[]>(
    'a list of queues\' bindings, such as ["SIGNING_QUEUE"]',
    (value) => Array.isArray(value) && value.every((name) => typeof name === "string"),
  ).default([]),
  callTime: duration.prefault("30ms"),
  runnerCallTime: duration.prefault("5ms"),
  commitTime: duration.prefault("15ms"),
  newObjectTime: duration.prefault("250ms"),
  alarmDelay: duration.prefault("30ms"),
  lateAlarms: kind<number>(
    "a number from 0 to 1",
    (value) => typeof value === "number" && value >= 0 && value <= 1,
  ).default(0),
  lateAlarmDelay: duration.prefault("1m"),
  d1Time: duration.prefault("60ms"),
  idleTime: positiveDuration.prefault("10s"),
  cpuLimit: positiveDuration.refine((ms) => ms <= MOST_CPU_MS, "must be 5m or less, as on Cloudflare.").prefault("30s"),
  wallLimit: positiveDuration.prefault("15m"),
  subrequestLimit: wholeNumber(1).default(10_000),
  d1QueryLimit: wholeNumber(1).default(1_000),
  connections: wholeNumber(1).default(6),
  callsUseConnections: flag.default(false),
  seed: wholeNumber(0).default(1),
} satisfies Record<keyof PlatformOptions, z.ZodType>);

/** The options with their defaults, and each duration in milliseconds. */
export type ModelSettings = z.output<typeof platformOptions>;

const platformKind = kind(
  '"cloudflare", or an object such as { queueDelay: "2s" }',
  (value) => value === "cloudflare" || (typeof value === "object" && value !== null),
);

export function readPlatform(given: "cloudflare" | PlatformOptions): ModelSettings {
  readOptions(WHERE, platformKind, given, ["platform"]);
  return readOptions(WHERE, platformOptions, given === "cloudflare" ? {} : given, ["platform"]);
}
