// An option that is added needs a sample here, and the sample must change what the API says of the DAG.
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { plainOptions } from "../../../src/contract/plain-options.ts";
import { dagView } from "../../../src/contract/views/definition.ts";
import { dagOptions } from "../../../src/define/dag/dag.ts";
import { defaultsOptions, optionsByKind } from "../../../src/define/task/options.ts";
import { webhookOptions } from "../../../src/define/webhooks/webhook.ts";
import { asset, dag } from "../../../src/index.ts";
import { describeDag } from "../../../src/operations/dags/describe.ts";

type Options = Record<string, unknown>;
const code = () => true;
const namesOf = (schema: any): string[] => Object.keys(schema.shape);

/** Through the response's schema, which drops a field that the OpenAPI document lacks. */
function viewOf(options: Options, addTask: (flow: any) => unknown = (flow) => flow.task("t", { run: code })) {
  const flow = dag("sample", options);
  addTask(flow);
  const facts = { dagId: "sample", dag: flow.definition, status: undefined, recentRuns: [], nowMs: 0 };
  const view = dagView.parse(describeDag(facts, 0, ""));
  // An option must show as itself, not only in what is worked out from it.
  return { ...view, nextTick: null, tasks: view.tasks.map((task) => ({ ...task, worstCaseWait: null })) };
}

function expectEachToShow(names: string[], samples: Options, view: (options: Options) => unknown) {
  test.each(names)("%s", (name) => {
    expect(Object.keys(samples)).toContain(name);
    expect(view({ [name]: samples[name] })).not.toEqual(view({}));
  });
}

const plainSamples = { integer: 7, duration: "7m", name: "seven", queue: "SEVEN" };
const callbacks = { onRetry: code, onSuccess: code, onFailure: code, onDegraded: code, around: code };

const taskSamples: Options = {
  ...Object.fromEntries(
    plainOptions.map(([name, { type, default: usual }]) => [name, type === "flag" ? !usual : plainSamples[type]]),
  ),
  ...callbacks,
  ...Object.fromEntries(
    ["retryDelay", "maxRetryDelay", "timeout", "interval", "maxInterval", "pokeTimeout", "duration"].map((name) => [
      name,
      "7m",
    ]),
  ),
  after: "the first task",
  each: "the first task",
  teardownOf: "the first task",
  triggerRule: "always",
  when: code,
  itemKey: code,
  updates: [asset("orders")],
  backoff: "exponential",
  retryPolicy: { action: "fail" },
  circuitBreaker: { maxFailures: 7 },
  schema: z.string(),
};

describe.each([
  ["task", "task", { run: code }],
  ["sensor", "sensor", { poke: code, timeout: "1h" }],
  ["sleep", "sleep", { duration: "1h" }],
  ["event", "waitForEvent", { timeout: "1h" }],
] as const)("an option of a %s shows in the API:", (kind, method, needed) => {
  const names = namesOf(optionsByKind[kind]).filter((name) => name !== "run" && name !== "poke");
  expectEachToShow(names, taskSamples, (options) =>
    viewOf({}, (flow) => {
      const [first, list] = ["first", "list"].map((id) => flow.task(id, { run: code }));
      const each = options.each ? first : list;
      flow[method]("t", {
        ...needed,
        ...options,
        ...(options.after ? { after: [first] } : {}),
        ...(options.teardownOf ? { teardownOf: first } : {}),
        ...(names.includes("each") && { each }),
      });
    }),
  );
});

describe("one of a DAG's defaults shows on its tasks:", () => {
  expectEachToShow(namesOf(defaultsOptions), taskSamples, (defaults) => viewOf({ defaults }));
});

describe("an option of a circuit shows in the API:", () => {
  const samples = {
    maxFailures: 7,
    window: "7m",
    resetDelay: "7m",
    whenOpen: "fail",
    maxWait: "7m",
    countRetries: true,
    key: "k",
  };
  expectEachToShow(namesOf(defaultsOptions.shape.circuitBreaker.unwrap().unwrap()), samples, (options) =>
    viewOf({ defaults: { circuitBreaker: { maxFailures: 1, ...options } } }),
  );
});

const webhook = { scheme: "standard", secret: code };

describe("an option of a DAG shows in the API:", () => {
  const samples = {
    ...callbacks,
    schedule: "7 * * * *",
    timezone: "Europe/Berlin",
    startDate: "2020-01-01",
    endDate: "2040-01-01",
    except: ["2030-01-01"],
    catchup: true,
    params: z.object({}),
    webhook,
    maxActiveRuns: 7,
    key: code,
    maxActiveRunsPerKey: 7,
    debounce: "7m",
    priority: 7,
    labels: { team: "seven" },
    overlap: "queue",
    maxConsecutiveFailedRuns: 7,
    timeout: "7m",
    deadline: "7m",
    defaults: { retries: 7 },
    description: "Seven",
    tags: ["seven"],
  };
  expectEachToShow(namesOf(dagOptions), samples, (options) =>
    viewOf({ schedule: "@daily", webhook: { ...webhook, key: code }, ...options }),
  );
});

describe("an option of a webhook shows in the API:", () => {
  // The scheme says which of these two is set.
  const names = namesOf(webhookOptions).filter((name) => name !== "secret" && name !== "verify");
  const samples = { scheme: "stripe", tolerance: "7m", filter: code, map: code, key: code };
  expectEachToShow(names, samples, (options) => viewOf({ webhook: { ...webhook, ...options } }));
});
