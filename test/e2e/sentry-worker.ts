// The recipe of docs/operating.md.
import * as Sentry from "@sentry/cloudflare";
import { type Around, createScheduler, dag, SkipError } from "bide";

const flow = dag("flow");
flow.task("item", {
  each: flow.task("list", { run: () => Array.from({ length: 61 }, (_, index) => index) }),
  async run({ item }) {
    await fetch("https://service.test");
    throw item === 60 ? new SkipError() : new Error("The service is down");
  },
});

const around: Around = async ({ dagId, runId, taskId, index, tryNumber }, next) => {
  try {
    await next();
  } catch (error) {
    if (error instanceof SkipError) return;
    Sentry.captureException(error, { tags: { dagId, runId, taskId, index, tryNumber } });
    await Sentry.flush(10_000);
  }
};

const sentry = () => ({ dsn: "https://public@sentry.test/1", enableDedupe: false });
const scheduler = createScheduler({ dags: [flow], around });

export const { DagObject, TaskObject } = scheduler;
export const RunnerObject = Sentry.instrumentDurableObjectWithSentry(sentry, scheduler.RunnerObject);
export default Sentry.withSentry(sentry, scheduler);
