export type { WorkerLogEntry } from "./driver.ts";
export type { PlatformOptions } from "./model/options.ts";
export type { TestWebhookRequest } from "./signals.ts";
export type { TestCircuit, TestPool } from "./test-guards.ts";
export { createTestKit } from "./test-kit.ts";
export type { DagRef, TestBackfillOptions, TestKit, TestKitOptions, TestRunOptions } from "./test-kit.ts";
export type { ClearOptions, MarkOptions, TestRun } from "./test-run.ts";
export type { TestState } from "./test-state.ts";
export type { Usage } from "./usage/meter.ts";
