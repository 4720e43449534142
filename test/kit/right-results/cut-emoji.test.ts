import { dag } from "bide";
import { expect, test } from "vitest";
import { down, kit, start, startTask, takes, trigger } from "../features/support.ts";

const CUT = "shop 🎉".slice(0, -1);

function startHook() {
  const verify = ({ body }: { body: Uint8Array }) => ({ id: JSON.parse(new TextDecoder().decode(body)).id });
  const flow = dag("flow", { webhook: { scheme: "custom", verify, key: () => CUT } });
  flow.task("call", { run: takes("1m") });
  start([flow]);
  return (id: string) => kit.webhook(flow, { body: JSON.stringify({ id }) });
}

test("a webhook's key that ends in half an emoji still orders its runs", async () => {
  const deliver = startHook();
  for (const id of ["first", "second"]) await deliver(id);
  expect(await kit.runs("flow")).toMatchObject([{ state: "running", key: "shop \ufffd" }, { state: "queued" }]);
  await kit.advance("3m");
  expect(await kit.runs("flow")).toMatchObject([{ state: "success" }, { state: "success" }]);
});

test("deliveries whose ids differ only in such a half are two runs", async () => {
  const deliver = startHook();
  for (const id of ["a\ud83c", "a\ud83d", "a\ud83c"]) await deliver(id);
  expect(await kit.runs("flow")).toHaveLength(2);
});

test.each([
  ["a text", CUT],
  ["a function", () => CUT],
])("a circuit whose key is %s with such a half opens, skips and replays", async (_, key) => {
  const flow = startTask({ circuitBreaker: { maxFailures: 1, key }, run: down });
  await trigger();
  const skipped = await trigger();
  const circuit = kit.circuit(flow, "call", CUT);
  expect((await circuit.get()).state).toBe("open");
  kit.replace(flow, "call", () => "done");
  await circuit.reset();
  await circuit.replay();
  expect((await skipped.finish()).state).toBe("success");
});
