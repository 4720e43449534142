import { ensureOk, httpPolicy } from "bide";
import { describe, expect, test } from "vitest";
import { kit, service, START, startTask, trigger } from "../features/support.ts";

type Answer = [status: number, headers?: Record<string, string>, body?: string];

const unixIn = (seconds: number) => Date.parse(START) / 1000 + seconds;
const github = (remaining: number) => ({
  "x-ratelimit-remaining": String(remaining),
  "x-ratelimit-reset": String(unixIn(600)),
});
const google = (reason: string) => JSON.stringify({ error: { errors: [{ domain: "usageLimits", reason }] } }, null, 1);

function throwIt(response: Response): never {
  throw response;
}

class SyncError extends Error {}

function wrap(cause: unknown): never {
  throw new SyncError("Sync failed", { cause });
}

describe.each([
  ["an HttpError", ensureOk],
  ["a thrown Response", throwIt],
  ["an HttpError that is a cause", (response: Response) => ensureOk(response).catch(wrap).catch(wrap)],
  ["a Response that is a cause", wrap],
])("%s", (_, raise) => {
  async function answerOnce([status, headers, body]: Answer) {
    const api = service(() => (api.calls.length > 1 ? "done" : raise(new Response(body, { status, headers }))));
    const retryPolicy = httpPolicy({ rescheduleTimeout: "2h", delay: "7s" });
    startTask({ retryPolicy, circuitBreaker: { maxFailures: 1 }, run: api.call });
    const run = await trigger();
    const { state } = await run.finish();
    return { state, times: api.times(), circuit: (await kit.circuit("flow", "call").get()).state };
  }

  test.each<[string, Answer, string]>([
    ["403 with Retry-After", [403, { "retry-after": "60" }], "1m"],
    ["403 with Retry-After as a date", [403, { "retry-after": "Fri, 01 Jan 2027 00:05:00 GMT" }], "5m"],
    ["409 with Retry-After", [409, { "retry-after": "30" }], "30s"],
    ["GitHub's primary limit", [403, github(0)], "10m"],
    ["GitHub's primary limit as a 429", [429, github(0)], "10m"],
    ["GitHub's secondary limit", [403, github(4_000), '{"message":"You have exceeded a secondary rate limit."}'], "1m"],
    ["Google's rateLimitExceeded", [403, {}, google("rateLimitExceeded")], "7s"],
    ["Google's userRateLimitExceeded in a long body", [403, {}, google("userRateLimitExceeded").padEnd(1e5)], "7s"],
    ["Salesforce's limit", [403, {}, '[{"errorCode":"REQUEST_LIMIT_EXCEEDED"}]'], "7s"],
    ["AWS in JSON", [400, {}, '{"__type":"com.amazonaws.dynamodb.v20120810#ThrottlingException"}'], "7s"],
    ["AWS in XML", [400, {}, "<Error><Code>Throttling</Code></Error>"], "7s"],
    ["AWS in a header", [400, { "x-amzn-errortype": "ThrottlingException:http://aws.example/" }], "7s"],
    ["RateLimit-Reset", [429, { "ratelimit-reset": "90" }], "1m30s"],
    ["RateLimit with fields", [403, { ratelimit: "limit=100, remaining=0, reset=45" }], "45s"],
    ["RateLimit with items", [429, { ratelimit: '"day";r=9;t=6000, "minute";r=0;t=20' }], "20s"],
    ["a reset in Unix milliseconds", [429, { "x-rate-limit-reset": String(unixIn(120) * 1000) }], "2m"],
    ["a reset as a duration", [429, { "x-ratelimit-remaining-tokens": "0", "x-ratelimit-reset-tokens": "6m0s" }], "6m"],
    ["a reset that has passed", [429, { "x-ratelimit-reset": String(unixIn(-60)) }], "1s"],
    ["a 429 whose quota is not the cause", [429, github(10)], "7s"],
    ["retry-after-ms", [429, { "retry-after-ms": "3000", "retry-after": "60" }], "3s"],
    ["529", [529], "7s"],
    ["420", [420], "7s"],
  ])("is rescheduled for %s", async (_name, answer, wait) => {
    expect(await answerOnce(answer)).toEqual({ state: "success", times: `0s ${wait}`, circuit: "closed" });
  });

  test.each<[string, Answer, string]>([
    ["a plain 403", [403], "open"],
    ["a 403 with quota left", [403, github(4_999), '{"message":"Resource not accessible"}'], "open"],
    ["a 403 with a Retry-After that says nothing", [403, { "retry-after": "never" }], "open"],
    ["Google's full storage", [403, {}, google("storageQuotaExceeded")], "open"],
    ["a 401 with Retry-After", [401, { "retry-after": "60" }], "open"],
    ["a 404 that used the last of the quota", [404, github(0)], "closed"],
    ["a 400 that repeats what was sent", [400, {}, '{"code":"invalid","value":"Throttling"}'], "closed"],
  ])("fails for %s", async (_name, answer, circuit) => {
    expect(await answerOnce(answer)).toEqual({ state: "failed", times: "0s", circuit });
  });
});

test("a thrown Response whose body was read is judged by its status", async () => {
  startTask({
    retries: 3,
    retryPolicy: httpPolicy({ rescheduleTimeout: "1h" }),
    run: async () => {
      const response = new Response("no", { status: 403 });
      await response.text();
      throw response;
    },
  });
  expect(await (await trigger()).task("call")).toMatchObject({ state: "failed", tryNumber: 1 });
});

test.for([
  ["a later rule for the outer error decides", SyncError, 3],
  ["the cause decides if no later rule does", RangeError, 1],
] as const)("%s", async ([, on, tryNumber]) => {
  startTask({
    retries: 2,
    retryPolicy: [httpPolicy({ rescheduleTimeout: "1h" }), { on, action: "retry" }],
    run: () => wrap(new Response("", { status: 404 })),
  });
  const run = await trigger();
  await run.finish();
  expect(await run.task("call")).toMatchObject({ state: "failed", tryNumber });
});
