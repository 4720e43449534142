import { classifierPolicy, FailError, httpPolicy, type TaskDefaults } from "bide";
import { expect, test, vi } from "vitest";
import { kit, logOf, startTask, trigger } from "../features/support.ts";

const env = { API_KEY: "sk-live-0123456789" };

async function failWith(thrown: unknown, options: TaskDefaults = {}) {
  startTask({ ...options, run: () => Promise.reject(thrown) }, {}, { env });
  const run = await trigger();
  const { state, error } = await run.task("call");
  expect(state).toBe("failed");
  return { ...error!, log: await logOf(run) };
}

const withCause = (message: string, cause: unknown) => new Error(message, { cause });

test("the error and the log show the chain, masked", async () => {
  const { name, message, log } = await failWith(
    withCause("Sync failed", new TypeError("fetch failed", { cause: `bad key ${env.API_KEY}` })),
  );
  expect([name, message]).toEqual(["Error", "Sync failed; caused by TypeError: fetch failed; caused by bad key ***"]);
  expect(log).toMatch(/^Error: Sync failed\n +at [^]*\ncaused by TypeError: fetch failed\n +at [^]*bad key \*\*\*$/);
});

test("causes outlast the removal of Bide's own frames", async () => {
  startTask({
    run: () => {
      throw withCause("outer", withCause("middle", "root"));
    },
  });
  const log = await logOf(await trigger());
  expect(log).toMatch(/outer[^]*middle[^]*caused by root$/);
  expect(log).not.toContain("checkAndCall");
});

const loop = withCause("first", undefined);
loop.cause = withCause("second", loop);
const knot = withCause("knot", undefined);
knot.cause = { knot, again: knot };

test.each<[string, unknown, string]>([
  ["a FailError", new FailError("No", { cause: new RangeError("too far") }), "No; caused by RangeError: too far"],
  ["a cycle", loop, "first; caused by Error: second"],
  ["a cycle through an object", knot, '"cause":"[a cycle]"'],
  ["a plain cause", withCause("No", { code: 42 }), 'No; caused by {"code":42}'],
  ["a plain object", { code: 42, cause: new Error("root") }, '{"code":42}; caused by Error: root'],
  ["an object with no prototype", Object.assign(Object.create(null), { code: 42 }), '{"code":42}'],
  ["a Response", new Response("secret body", { status: 502 }), "HTTP 502"],
  ["a Response as a cause", withCause("No", new Response(null, { status: 404 })), "No; caused by HTTP 404"],
  [
    "an AggregateError",
    new AggregateError([withCause("eu", "refused"), new Error("us")], "All failed"),
    "All failed; error 1 of 2: Error: eu; caused by refused; error 2 of 2: Error: us",
  ],
])("%s is spelled out", async (_, thrown, words) => {
  const { message, log } = await failWith(thrown);
  expect(message).toContain(words);
  expect(log).toContain(words.split("; ").at(-1));
});

test("neither a long message nor a long chain pushes out the root cause", async () => {
  let thrown = new Error("disk full");
  for (let level = 0; level < 200; level++) thrown = withCause("x".repeat(2_000), thrown);
  const { message } = await failWith(thrown);
  expect(message).toMatch(/^x{50,}…; .*190 more.*caused by Error: disk full$/);
  expect(message.length).toBeLessThanOrEqual(1_000);
});

test("a secret is masked before its message is cut", async () => {
  const { message } = await failWith(withCause(env.API_KEY.repeat(400), env.API_KEY.repeat(400)));
  expect(message).toMatch(/^\*+…; caused by \*+…$/);
});

function hostile(field: string) {
  const error = new Error("hidden");
  return Object.defineProperty(error, field, {
    get() {
      throw error;
    },
  });
}
const endless = (): object => Object.defineProperty(new Error("again"), "cause", { get: endless });
const { proxy, revoke } = Proxy.revocable({}, {});
revoke();

test.each<[string, () => unknown]>([
  ...["message", "name", "stack", "cause"].map((field): [string, () => unknown] => [
    `an error whose ${field} throws`,
    () => hostile(field),
  ]),
  ["causes without end", endless],
  ["a revoked proxy", () => proxy],
])("%s fails its task", async (_, make) => {
  const retryPolicy = [httpPolicy({ rescheduleTimeout: "1h" }), { on: () => Promise.reject(make()), action: "retry" }];
  const { name } = await failWith(make(), { retryPolicy, onFailure: () => Promise.reject(make()) } as TaskDefaults);
  expect(name).toBe("Error");
  expect(kit.workerLog).toMatchObject([{ event: "taskCallback_failed" }]);
});

test("an error that a task logs has its causes, also inside an object", async () => {
  const error = withCause("outer", new Error("root"));
  startTask({ run: ({ log }) => [error, { error }].forEach((value) => log(value)) });
  expect((await logOf(await trigger())).match(/Error: root/g)).toHaveLength(2);
});

test("a classifier is told the causes", async () => {
  const classify = vi.fn(() => "fatal");
  const retryPolicy = classifierPolicy({ classify, categories: { fatal: { action: "fail" } } });
  await failWith(withCause("No", env.API_KEY), { retryPolicy });
  expect(classify.mock.calls).toMatchObject([[{ error: { message: "No; caused by ***" } }]]);
});
