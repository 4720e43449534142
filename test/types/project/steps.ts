import {
  type Around,
  type DagHandle,
  type PollOptions,
  type RunResult,
  type Settled,
  type State,
  type Step,
  type Stored,
  type TaskOutput,
  dag,
  settled,
} from "bide";
import type { Client, StateEntry, Step as ListedStep } from "bide/client";
import { z } from "zod";
import { same } from "./same.ts";

declare const step: Step;
declare const state: State;

// What a step gives is what is left after JSON, in the first pass as in the later ones.
same<{ at: string; n: number }>()(await step("a", async () => ({ at: new Date(), n: 1 })));
same<string>()(await step("a", ({ idempotencyKey, signal }) => (signal.aborted ? "" : idempotencyKey)));
same<undefined>()(await step("a", () => {}));
same<string | null | undefined>()(await step("a", (): string | null | undefined => null));
same<Promise<void>>()(step.sleep("a", new Date()));
same<string>()(step.eventUrl("a"));

const often: PollOptions = { interval: "1s", timeout: "1h", backoff: "exponential" };
declare const ready: () => Promise<{ url: string } | false | undefined>;
same<{ url: string }>()(await step.poll("a", ready, often));
same<true>()(await step.poll("a", () => Math.random() > 0.5, often));
same<unknown>()(await step.waitForEvent("a", { timeout: "1h" }));
same<{ at: string }>()(await step.waitForEvent("a", { timeout: "1h", schema: z.object({ at: z.coerce.date() }) }));
same<number | undefined>()(await state.get<number>("a"));
same<unknown>()(await state.get("a"));

const wrap = <Result>(name: string, code: () => Result): Promise<Stored<Awaited<Result>>> => step(name, code);
same<number>()(await wrap("a", async () => 1));

// @ts-expect-error a step has a name
void step(() => 1);
// @ts-expect-error it takes code, and not work that has begun
void step("a", ready());
// @ts-expect-error a duration has a unit
void step.sleep("a", 30);
// @ts-expect-error a poll needs a timeout
void step.poll("a", ready, { interval: "1s" });
// @ts-expect-error so does an event
void step.waitForEvent("a", {});

const needs = dag("needs", {
  params: z.object({ id: z.string(), day: z.iso.date().transform((day) => new Date(day)) }),
});
const count = needs.task("count", { run: () => ({ rows: 1 }) });
const name = needs.task("name", { run: () => "" });
const defaulted = dag("defaulted", { params: z.object({ region: z.string().default("eu") }) });
const bare = dag("bare");
const params = { id: "", day: "" };

same<RunResult>()(await step.call("a", bare));
same<RunResult>()(await step.call("a", defaulted));
same<RunResult>()(await step.call("a", defaulted, { params: { region: "us" } }));
same<RunResult>()(await step.call("a", needs as DagHandle));
same<Record<string, unknown>>()((await step.call("a", needs, { params })).outputs);
same<"success" | "degraded">()((await step.call("a", needs, { params, wait: true })).state);
same<{ runId: string }>()(await step.call("a", needs, { params, wait: false }));
same<{ runId: string }>()(await step.call("a", bare, { wait: false }));
const called = await step.call("a", needs, { params, outputs: [count, name] });
same<{ count: { rows: number } | undefined; name: string | undefined }>()(called.outputs);
same<string | undefined>()((await step.waitForRun("a", needs, { timeout: "1h", outputs: [name] })).outputs.name);
same<RunResult>()(await step.waitForRun("a", needs, { timeout: "1h", logicalDate: new Date() }));

// @ts-expect-error the child needs params
void step.call("a", needs);
// @ts-expect-error also beside other options
void step.call("a", needs, { outputs: [count] });
// @ts-expect-error also with no wait
void step.call("a", needs, { wait: false });
// @ts-expect-error all of them
void step.call("a", needs, { params: { id: "" } });
// @ts-expect-error as they go in, and not as they are parsed
void step.call("a", needs, { params: { id: "", day: new Date() } });
// @ts-expect-error no such param
void step.call("a", defaulted, { params: { regoin: "us" } });
// @ts-expect-error a DAG, and not its id
void step.call("a", "bare");
// @ts-expect-error a task, and not its id
void step.call("a", needs, { params, outputs: ["count"] });
// @ts-expect-error outputs are given as they are
void step.call("a", needs, { params, outputs: [settled(count)] });
// @ts-expect-error with no wait there are no outputs
void step.call("a", needs, { params, wait: false, outputs: [count] });
// @ts-expect-error it was not asked for
export const unasked: unknown = (await step.call("a", needs, { params, outputs: [count] })).outputs.name;
// @ts-expect-error a wait for a run needs a timeout
void step.waitForRun("a", bare, {});

const flow = dag("flow", {
  params: z.object({ region: z.string() }),
  around: (context, next) => (same<string>()(context.params.region), next()),
  // @ts-expect-error a callback has no steps
  onFailure: ({ step }) => step,
});
export const traced: Around = ({ env }, next) => (same<KVNamespace>()(env.CACHE), next());

const list = flow.task("list", { run: () => ["a"] });
const plain = flow.task("plain", { run: ({ step }) => step("a", () => 1) });
const mapped = flow.task("mapped", { each: list, run: ({ item }) => ({ length: item.length }) });
const poked = flow.sensor("poked", { each: list, timeout: "1h", poke: ({ item }) => item !== "" && 1 });
const nap = flow.sleep("nap", { duration: "1h" });
declare const output: TaskOutput<typeof plain>;
same<number>()(output);

flow.task("report", {
  after: [settled(plain), settled(mapped), settled(poked), settled(nap), list],
  run({ inputs }) {
    same<string[]>()(inputs.list);
    same<Settled<number>>()(inputs.plain);
    same<Settled<undefined>>()(inputs.nap);
    same<number | undefined>()(inputs.plain.output);
    if (inputs.plain.state === "success") same<number>()(inputs.plain.output);
    if (inputs.plain.state === "failed") same<string>()(inputs.plain.error.message);
    for (const one of inputs.mapped) {
      same<string>()(one.item);
      if (one.state === "success") same<{ length: number }>()(one.output);
    }
    same<string[]>()(inputs.poked.map(({ item }) => item));
    // @ts-expect-error it may have failed
    void inputs.plain.output.toFixed();
  },
});
flow.task("tell", {
  each: settled(mapped),
  run({ item }) {
    same<string>()(item.item);
    if (item.state === "success") same<number>()(item.output.length);
  },
});
flow.task("early", {
  after: [settled(plain), settled(mapped)],
  triggerRule: "one_success",
  run: ({ inputs }) => same<Settled<number> | undefined>()(inputs.plain),
});
// @ts-expect-error only a mapped task settles as a list
flow.task("a", { each: settled(list), run() {} });
// @ts-expect-error a task, and not its id
settled("plain");
// @ts-expect-error once is enough
settled(settled(plain));

flow.task("drop", {
  teardownOf: plain,
  after: [list, settled(nap)],
  run({ inputs }) {
    same<number | undefined>()(inputs.plain);
    same<string[] | undefined>()(inputs.list);
    same<Settled<undefined>>()(inputs.nap);
  },
});
flow.task("drop-all", {
  teardownOf: mapped,
  run: ({ inputs }) => same<({ length: number } | null)[] | undefined>()(inputs.mapped),
});
// @ts-expect-error a task, and not its id
flow.task("b", { teardownOf: "plain", run() {} });
// @ts-expect-error a sleep tears nothing down
flow.sleep("c", { teardownOf: plain, duration: "1h" });

declare const client: Client;
same<ListedStep[]>()((await client.listSteps("", "", "")).items);
same<StateEntry>()(await client.getState("", ""));
