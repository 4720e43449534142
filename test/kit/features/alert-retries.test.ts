import { type AlertChannel, slackAlerts } from "bide";
import { afterEach, expect, test, vi } from "vitest";
import { advanceTo, down, elapsed, kit, START, startTask, trigger } from "./support.ts";

afterEach(() => vi.unstubAllGlobals());

/** Slack refuses the first post. Returns when each post was made. */
function slackRefusingOnce(retryAfter: string, ...others: AlertChannel[]) {
  const posts: string[] = [];
  vi.stubGlobal("fetch", async () => {
    posts.push(elapsed(kit.now));
    return new Response(null, posts.length > 1 ? {} : { status: 429, headers: { "retry-after": retryAfter } });
  });
  const alerts = [slackAlerts({ url: () => "https://slack.test/hook" }), ...others];
  startTask({ run: down }, {}, { alerts, callAlertChannels: true });
  return posts;
}

test.each([
  ["120", "2m"],
  [new Date(Date.parse(START) + 600_000).toUTCString(), "10m"],
  ["1", "5s"],
  ["soon", "5s"],
  ["Thu, 01 Jan 2015 00:00:00 GMT", "5s"],
  ["9999999999", "1h"],
])("after Retry-After: %s, Slack is tried again at %s", async (retryAfter, at) => {
  const posts = slackRefusingOnce(retryAfter);
  await trigger();
  await advanceTo("2h");
  expect(posts).toEqual(["0s", at]);
});

test("later alerts wait for that channel too, and for no other", async () => {
  const paged: string[] = [];
  const posts = slackRefusingOnce("120", () => void paged.push(elapsed(kit.now)));
  await trigger();
  await advanceTo("30s");
  await trigger();
  await advanceTo("1h");
  expect({ posts, paged }).toEqual({ posts: ["0s", "2m", "2m"], paged: ["0s", "30s"] });
});
