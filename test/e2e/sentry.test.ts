import { expect, onTestFinished, test } from "vitest";
import { createClient } from "../../src/client/index.ts";
import { startWorker } from "../support/server.ts";

interface SentryEvent {
  exception?: { values: { value: string }[] };
  tags: { index: number };
}

test("with `around`, Sentry gets each of 60 failed items, from the queue and from runners", async () => {
  const events: SentryEvent[] = [];
  // An invocation runs six tasks at once, so holding the calls until there are twelve takes a runner.
  const wide = Promise.withResolvers<void>();
  let calls = 0;
  const worker = await startWorker({
    main: "test/e2e/sentry-worker.ts",
    onLog: () => {},
    async outbound(request) {
      if (new URL(request.url).hostname === "sentry.test") {
        const lines = (await request.text()).split("\n").map((line) => JSON.parse(line) as SentryEvent);
        events.push(...lines.filter(({ exception }) => exception));
      } else {
        if (++calls === 12) wide.resolve();
        await wide.promise;
      }
      return Response.json({});
    },
  });
  onTestFinished(worker.stop);
  const api = createClient({ baseUrl: worker.url, token: worker.token });

  expect((await api.trigger("flow", { runId: "r" }, { wait: "50s" })).state).toBe("failed");
  const { items } = await api.listTaskInstances("flow", "r", { state: "failed" });
  expect(new Set(items.map(({ ranOn }) => ranOn))).toEqual(new Set(["queue", "runner"]));
  await expect.poll(() => events.length).toBe(60);
  expect(events.toSorted((a, b) => a.tags.index - b.tags.index)).toMatchObject(
    items.map(({ mapIndex }) => ({
      tags: { dagId: "flow", runId: "r", taskId: "item", index: mapIndex },
      exception: { values: [{ value: "The service is down" }] },
    })),
  );
});
