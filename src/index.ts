export type { Alert } from "./contract/alert.ts";
export { slackAlerts, webhookAlerts } from "./define/scheduler/alert-channels.ts";
export { type Asset, asset } from "./define/asset.ts";
export type { Dag, DagHandle, DagOptions } from "./define/dag/types.ts";
export type { ParamsInputOf, Stored, Task, TaskOutput } from "./define/handles.ts";
export type { PollOptions, RunResult, State, Step, StepContext } from "./define/step-types.ts";
export { type Settled, settled } from "./define/task/settled.ts";
export type { TraitsContext } from "./define/dag/traits.ts";
export { dag } from "./define/dag/dag.ts";
export type {
  AlertChannel,
  Around,
  PolicyContext,
  RunCallbackContext,
  TaskCallbackContext,
  TaskContext,
} from "./define/definition.ts";
export { FailError, SkipError } from "./define/errors.ts";
export type { Duration } from "./define/options/kinds.ts";
export { classifierPolicy } from "./define/policy/classifier-policy.ts";
export { HttpError, ensureOk } from "./define/policy/http-error.ts";
export { httpPolicy } from "./define/policy/http-policy.ts";
export type { ReadyPolicy } from "./define/policy/ready-policy.ts";
export type { RetryDecision, RetryPolicy, RetryRule } from "./define/policy/types.ts";
export type { PoolOptions, SchedulerOptions } from "./define/scheduler/options.ts";
export type { CircuitBreakerOptions, TaskDefaults } from "./define/task/types.ts";
export { signWebhook } from "./define/webhooks/schemes.ts";
export { Refusal, type RefusalKind } from "./engine/kernel/refusal.ts";
export type { RunClient } from "./operations/run-client.ts";
export { createScheduler, createTaskWorker } from "./worker/scheduler.ts";
