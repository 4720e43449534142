import { dag } from "bide";
import { expect, test } from "vitest";
import { down, kit, start, stateOf, trigger } from "../features/support.ts";

/** draft -> ask -> nap -> approval -> embargo -> publish, which reads the draft. */
async function editorial() {
  const urls: string[] = [];
  let drafts = 0;
  const flow = dag("flow");
  const draft = flow.task("draft", { run: () => `draft ${++drafts}` });
  const ask = flow.task("ask", { after: [draft], run: ({ eventUrl }) => urls.push(eventUrl("approval")) });
  const nap = flow.sleep("nap", { after: [ask], duration: "1h" });
  const approval = flow.waitForEvent("approval", { after: [nap], timeout: "7d" });
  const embargo = flow.sleep("embargo", { after: [approval], duration: "1h" });
  flow.task("publish", {
    after: [draft, approval, embargo],
    run: ({ inputs }) => `${inputs.draft}: ${String(inputs.approval)}`,
  });
  start([flow]);
  const run = await trigger();
  await kit.postEvent(urls[0]!, "first");

  async function expectNewApproval() {
    await kit.advance("3h");
    expect((await run.states()).approval).toBe("waiting");
    await expect(kit.postEvent(urls[0]!, "first")).rejects.toMatchObject({ kind: "gone" });
    await kit.postEvent(urls.at(-1)!, "second");
    await run.finish();
    expect((await run.task("publish")).output).toBe("draft 2: second");
  }
  return { run, urls, expectNewApproval };
}

test.for([
  ["with what follows", { taskIds: ["draft"], downstream: true }],
  ["alone", { taskIds: ["draft"] }],
  ["with the whole run", {}],
] satisfies [string, object][])("a draft that is cleared %s needs a new approval", async ([, clear]) => {
  for (const after of ["1m", "90m"]) {
    const { run, expectNewApproval } = await editorial();
    await kit.advance(after);
    await run.clear(clear);
    await expectNewApproval();
  }
});

test("so does one that is replaced by a mark", async () => {
  const { run, expectNewApproval } = await editorial();
  await run.mark("draft", "success", { output: "draft 2" });
  await expectNewApproval();
});

test("and one that is cleared after the run, and published by a later clear", async () => {
  const { run, expectNewApproval } = await editorial();
  await run.finish();
  await run.clear({ taskIds: ["draft"] });
  expect(await stateOf(run)).toBe("success");
  await run.clear({ taskIds: ["publish"] });
  await expectNewApproval();
});

test("a clear after the wait leaves its event alone", async () => {
  const { run } = await editorial();
  await run.finish();
  await run.clear({ taskIds: ["publish"] });
  expect((await run.task("publish")).output).toBe("draft 1: first");
});

/** `submit` makes the URL and fails. `other` makes one too. */
async function job(waitFollows: boolean) {
  const urls: Record<string, string[]> = { submit: [], other: [] };
  const flow = dag("flow");
  const submit = flow.task("submit", { run: ({ eventUrl }) => urls.submit!.push(eventUrl("done")) > 1 || down() });
  flow.task("other", { run: ({ eventUrl }) => urls.other!.push(eventUrl("done")) });
  const done = flow.waitForEvent("done", { after: waitFollows ? [submit] : [], timeout: "1d" });
  flow.task("use", { after: [submit, done], run: ({ inputs }) => inputs.done });
  flow.sleep("keep-open", { duration: "1h" });
  start([flow]);
  return { run: await trigger(), submitted: urls.submit!, others: urls.other! };
}

test("a clear ends the URLs of that task only", async () => {
  const { run, submitted, others } = await job(true);
  await run.clear({ taskIds: ["submit"] });
  await expect(kit.postEvent(submitted[0]!, 1)).rejects.toMatchObject({ kind: "gone" });
  await expect(kit.postEvent(submitted[0]!.replace("~-1~0~", "~-1~1~"), 1)).rejects.toMatchObject({
    kind: "forbidden",
  });
  expect(await kit.postEvent(others[0]!, 1)).toEqual({ created: true });
});

test("a wait that does not follow the task which made its URL also waits again", async () => {
  const { run, submitted } = await job(false);
  await kit.postEvent(submitted[0]!, "old job");
  await run.clear({ taskIds: ["submit"] });
  await kit.postEvent(submitted[1]!, "new job");
  expect((await run.task("use")).output).toBe("new job");
});

test("a task that failed after it handed out its URL can be marked, and the URL still counts", async () => {
  const { run, submitted } = await job(true);
  await run.mark("submit", "success", { output: true });
  await kit.postEvent(submitted[0]!, "the job");
  expect((await run.task("use")).output).toBe("the job");
});

test("a wait that a deploy puts before a task does not pass it an approval of older work", async () => {
  let drafts = 0;
  const define = (needsApproval: boolean) => {
    const flow = dag("flow");
    const draft = flow.task("draft", { run: () => ++drafts });
    const approval = flow.waitForEvent("approval", { after: [draft], timeout: "7d" });
    flow.task("publish", { after: needsApproval ? [draft, approval] : [draft], run: () => "published" });
    return flow;
  };
  start([define(false)]);
  const run = await trigger();
  await run.sendEvent("approval", "of draft 1");
  await kit.deploy({ dags: [define(true)] });
  await run.clear({ taskIds: ["draft", "publish"] });
  expect(await run.states()).toMatchObject({ approval: "waiting", publish: "pending" });
});

test("a mark that replaces a map's output ends the URLs of its items", async () => {
  const flow = dag("flow");
  const list = flow.task("list", { run: () => ["a"] });
  const ask = flow.task("ask", { each: list, run: ({ eventUrl }) => eventUrl("approval") });
  flow.waitForEvent("approval", { after: [ask], timeout: "7d" });
  start([flow]);
  const run = await trigger();
  const url = (await run.task("ask", 0)).output as string;
  await run.mark("ask", "success", { output: ["by hand"] });
  await expect(kit.postEvent(url, "yes")).rejects.toMatchObject({ kind: "gone" });
});

test.for(["still running", "lost in a deploy"])(
  "an answer to a task that is %s goes when that is cleared",
  async (how) => {
    const urls: string[] = [];
    const flow = dag("flow");
    const draft = flow.task("draft", { run: () => "draft" });
    flow.task("ask", {
      after: [draft],
      concurrency: 1,
      run: ({ eventUrl, runId, signal }) => {
        if (runId === "r") urls.push(eventUrl("approval"));
        return kit.sleep("3m", signal);
      },
    });
    flow.waitForEvent("approval", { after: [flow.sleep("nap", { duration: "1h" })], timeout: "7d" });
    start([flow]);
    const run = await trigger("r");
    await kit.postEvent(urls[0]!, "of the first draft");
    if (how === "lost in a deploy") {
      // Another run takes the slot, so that the lost task waits.
      await trigger("other");
      await kit.deploy({ dags: [flow] });
      await kit.advance("1m");
    }
    await run.clear({ taskIds: ["draft"] });
    await kit.advance("2h");
    expect((await run.states()).approval).toBe("waiting");
  },
);

test("a task that leaves the graph and comes back does not revive its old URL", async () => {
  const define = (asks: boolean) => {
    const flow = dag("flow");
    if (asks) flow.task("ask", { run: ({ eventUrl }) => eventUrl("approval") });
    flow.waitForEvent("approval", { timeout: "7d" });
    return flow;
  };
  start([define(true)]);
  const run = await trigger();
  const url = (await run.task("ask")).output as string;
  for (const asks of [false, true]) {
    await kit.deploy({ dags: [define(asks)] });
    await run.clear();
  }
  await expect(kit.postEvent(url, "yes")).rejects.toMatchObject({ kind: "gone" });
});

test("a failed map that a clear redoes in another form takes its early event with it", async () => {
  const define = (isMapped: boolean) => {
    const flow = dag("flow");
    const list = flow.task("list", { run: ({ signal }) => kit.sleep("1m", signal).then(() => ["a"]) });
    const draft = isMapped
      ? flow.task("draft", { each: list, retries: 0, run: down })
      : flow.task("draft", { after: [list], run: () => "draft 2" });
    flow.waitForEvent("approval", { after: [draft], timeout: "7d" });
    flow.task("report", { after: [draft], run: () => "reported" });
    return flow;
  };
  start([define(true)]);
  const run = await trigger();
  await run.sendEvent("approval", "of draft 1");
  await run.finish();
  await kit.deploy({ dags: [define(false)] });
  await run.clear({ taskIds: ["report"] });
  expect(await run.states()).toMatchObject({ draft: "success", approval: "waiting" });
});
