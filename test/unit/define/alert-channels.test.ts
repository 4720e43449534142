import { Webhook } from "standardwebhooks";
import { afterEach, expect, test, vi } from "vitest";
import { slackAlerts, webhookAlerts } from "../../../src/define/scheduler/alert-channels.ts";

const alert = {
  id: "billing/größe ✓/1",
  kind: "run_failed",
  message: "Failed: <!channel> & more",
  at: "2027-01-01T00:00:00.000Z",
};
const env = { URL: "https://alerts.test/secret-path", SECRET: `whsec_${btoa("a signing secret")}` };
const slack = slackAlerts({ url: (vars) => vars.URL });
const signed = webhookAlerts({ url: (vars) => vars.URL, secret: (vars) => vars.SECRET });

function answerWith(status) {
  const requests = [];
  vi.stubGlobal("fetch", async (url, init) => {
    requests.push(new Request(url, init));
    return new Response("", { status });
  });
  return requests;
}
afterEach(() => vi.unstubAllGlobals());

test("Slack gets the message as plain text", async () => {
  const requests = answerWith(200);
  await slack(alert, { env });
  expect((await requests[0].json()).text).toBe("Failed: &lt;!channel&gt; &amp; more");
});

test("a webhook is signed, under the same id each time", async () => {
  const requests = answerWith(202);
  await signed(alert, { env });
  await signed(alert, { env });
  expect(new Webhook(env.SECRET).verify(await requests[0].text(), Object.fromEntries(requests[0].headers))).toEqual(
    alert,
  );
  expect(requests[1].headers.get("webhook-id")).toBe(requests[0].headers.get("webhook-id"));
});

test.each([slack, signed])("a channel rejects unless it was delivered (%#)", async (channel) => {
  for (const status of [302, 404, 500]) {
    answerWith(status);
    await expect(channel(alert, { env })).rejects.toThrow(`HTTP ${status}`);
  }
  await expect(channel(alert, { env: {} })).rejects.toThrow("is not set");
});
