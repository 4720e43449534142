import { env, exports } from "cloudflare:workers";
import { expect, test } from "vitest";
import { Refusal, type RunClient } from "../../../src/index.ts";
import scheduler from "./worker.ts";

async function thrownBy(call: () => Promise<unknown>): Promise<unknown> {
  try {
    return await call();
  } catch (error) {
    return error;
  }
}

test.each<[string, () => RunClient]>([
  ["in the Worker's own code", () => scheduler.client(env) as any],
  ["through a service binding", () => (exports as any).BideEntrypoint],
])("the run client %s rejects with a Refusal that has its kind", async (_, connect) => {
  const client = connect();
  const { runId } = await client.trigger("greet", { params: { name: "Ada" } });
  const errors = [
    await thrownBy(() => client.getRun("greet", "no-such-run")),
    await thrownBy(() => client.trigger("greet", { runId, params: { name: "Grace" } })),
    await thrownBy(() => client.trigger("greet", { params: { name: 1 } })),
  ];
  expect(errors.map((error) => error instanceof Refusal && error.kind)).toEqual(["not_found", "conflict", "invalid"]);
  expect((errors[2] as Refusal).faults).toHaveLength(1);
});

test("another error of that name is no Refusal", () => {
  const others = [Object.assign(new Error("No"), { name: "Refusal" }), { name: "Refusal", kind: "invalid" }, null];
  expect(others.filter((other) => other instanceof Refusal)).toEqual([]);
});
