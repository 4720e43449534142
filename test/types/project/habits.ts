import { type RetryPolicy, type Task, type TaskContext, classifierPolicy, dag, httpPolicy } from "bide";
import { same } from "./same.ts";

class Busy extends Error {
  constructor(readonly seconds: number) {
    super();
  }
}

const plain = [
  { on: Busy, action: "reschedule", delay: "10m", maxReschedules: 3 },
  { on: [TypeError, RangeError], action: "fail" },
  httpPolicy({ rescheduleTimeout: "1h" }),
];
const single = { on: Busy, action: "retry" };
const frozen = [{ on: Busy, action: "reschedule", rescheduleTimeout: "1h" }] as const;
const annotated: RetryPolicy = [
  { on: (error) => error.message === "x", action: "fail" },
  ({ tryNumber }) => ({ action: tryNumber > 1 ? "fail" : "retry" }),
];
const asFunction = async ({ error }: { error: unknown }) => ({ action: "retry", reason: String(error) });
const breaker = { maxFailures: 3, window: "6h", resetDelay: "3h" };
const common = { retries: 2, retryDelay: "1m", retryPolicy: plain };

export const habits = dag("habits", { defaults: { retryPolicy: plain } });

habits.task("plain", { retryPolicy: plain, circuitBreaker: breaker, run: () => 1 });
habits.task("single", { retryPolicy: single, run: () => 1 });
habits.task("frozen", { retryPolicy: frozen, run: () => 1 });
habits.task("annotated", { retryPolicy: annotated, run: () => 1 });
habits.task("function", { retryPolicy: asFunction, run: () => 1 });
habits.task("spread", { ...common, run: () => 1 });
habits.task("extended", { retryPolicy: [{ on: SyntaxError, action: "fail" }, ...plain], run: () => 1 });
habits.task("inline", {
  retryPolicy: [
    { on: (error) => error.message.includes("quota"), action: "fail", countsAsFailure: false },
    async ({ error }) =>
      error instanceof Busy
        ? { action: "reschedule", delay: `${error.seconds}s`, maxReschedules: 3 }
        : { action: "default" },
    classifierPolicy({
      classify: ({ error }) => error.name,
      categories: { Busy: { action: "retry" } },
      fallback: plain,
    }),
  ],
  run: () => 1,
});

let last = habits.task("start", { run: () => 0 });
for (let step = 1; step < 10; step++) {
  const before = last;
  last = habits.task(`step${step}`, { after: [before], run: ({ inputs }) => inputs[before.id] + 1 });
}

let previous: Task | undefined;
for (const id of ["a", "b"]) previous = habits.task(id, { after: previous ? [previous] : [], run: () => id });

const fan = [1, 2].map((n) => habits.task(`fan${n}`, { run: () => n }));
habits.task("join", { after: fan, run: ({ inputs }) => same<number[]>()(fan.map(({ id }) => inputs[id] ?? 0)) });

const early = habits.task("early", {
  onSuccess: ({ output, log }) => log(output),
  when: ({ params }) => params !== null,
  run: ({ tryNumber }) => ({ tryNumber }),
});
habits.task("late", { after: [early], run: ({ inputs }) => same<number>()(inputs.early.tryNumber) });

const elsewhere = ({ runId }: TaskContext) => runId;
habits.task("elsewhere", { after: [early], run: elsewhere });
