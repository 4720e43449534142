import { afterAll, beforeAll, expect, test } from "vitest";
import { type Client, createClient } from "../../../src/client/index.ts";
import { startCli } from "../../support/command.ts";
import { type RunningWorker, startWorker } from "../../support/server.ts";

let server: RunningWorker;
let api: Client;
beforeAll(async () => {
  server = await startWorker({ main: "test/e2e/cli/steps-worker.ts", onLog: () => {} });
  api = createClient({ baseUrl: server.url, token: server.token });
});
afterAll(() => server.stop());

const bide = (line: string, ...more: string[]) =>
  startCli([...line.split(" "), ...more], { env: { BIDE_URL: server.url, BIDE_TOKEN: server.token } }).ended;
const text = async (line: string, ...more: string[]) => (await bide(line, ...more)).stdout;
const refusal = (message: RegExp) => ({ code: 1, stderr: expect.stringMatching(message) });

const waitOf = async (runId: string) => (await api.getTaskInstance("parent", runId, "ask", { mapIndex: 1 })).waitingOn;
const reach = (runId: string, kind: string) => expect.poll(() => waitOf(runId)).toMatchObject({ kind });

test("an item's steps are listed, its event is sent, and its child names it", async () => {
  await api.trigger("parent", { runId: "r", params: { text: "it" } });
  await reach("r", "event");
  expect(await text("steps parent r ask --map-index 1")).toMatch(
    /long it +step +success .* "itx{50,60}…\ncaught +step +failed .* Error: it\nanswer it +event +waiting .* gives up at 2/,
  );
  expect(JSON.parse(await text("steps parent r ask --map-index 1 --json"))[0].output).toHaveLength(500);
  expect(await text("steps parent r ask")).toMatch(/add --map-index/);
  expect(await text("tasks parent r")).toMatch(/ask\[1\] +waiting .*"answer it"/);
  expect(await text("tasks show parent r ask --map-index 1")).toMatch(/In step +answer it/);

  expect(await bide('event parent r ask --map-index 1 --data {"ok":1}')).toMatchObject(refusal(/"answer it": ok/));
  expect(await text('event parent r ask --map-index 1 --data {"ok":true} --step', "answer it")).toBe("Delivered.\n");
  await reach("r", "run");
  const [, childId = ""] = /call it +call +waiting .* run child (.+)/.exec(
    await text("steps parent r ask --map-index 1"),
  )!;
  await expect.poll(() => api.getRun("child", childId)).toMatchObject({ state: "running" });
  expect(await text("runs show child", childId)).toMatch(/Called by +parent r ask\[1\], step "call it"/);
});

test("state is set, read, listed and deleted", async () => {
  expect(await text("state get child")).toBe("No keys.\n");
  const { version } = JSON.parse(await text('state set child a/b --value {"n":1} --if-version 0 --json'));
  expect(await text("state set child other --value null")).toMatch(/^Set "other"/);
  expect(await text("state get child a/b")).toBe('{"n":1}\n');
  expect(await text("state child")).toMatch(/a\/b +{"n":1} .*\nother +null /);
  expect(JSON.parse(await text("state get child --prefix a/ --json"))).toMatchObject([{ key: "a/b", version }]);

  expect(await bide("state set child a/b")).toMatchObject(refusal(/--value or --value-file/));
  expect(await bide("state set child a/b --value text")).toMatchObject(refusal(/not valid JSON/));
  expect(await bide(`state delete child a/b --if-version ${version + 1}`)).toMatchObject(refusal(/version/));
  expect(await text(`state delete child a/b --if-version ${version}`)).toBe('Deleted "a/b".\n');
  expect(await bide("state get child a/b")).toMatchObject(refusal(/"a\/b"/));
});

test("a DAG shows its teardowns, what it takes settled, and the dates that it leaves out", async () => {
  expect(await text("dags show parent")).toMatch(
    /Except +2040-07-01[^]*tell +each of settled\(ask\) .*\nclose +teardown of open .*settled\(ask\)/,
  );
});

test("names, results, errors and state stay text", async () => {
  await api.trigger("parent", { runId: "odd", params: { text: "\u202egnp" } });
  await api.setState("parent", "escape", "\u001b[2J\u009b2J");
  await reach("odd", "event");
  for (const line of [
    "steps parent odd ask --map-index 1",
    "tasks show parent odd ask --map-index 1",
    "state parent",
  ]) {
    const printed = await text(line);
    expect([printed.includes("\\u202egnp"), printed.includes("\u202e")]).toEqual([true, false]);
  }
  expect(await text("state get parent escape")).toBe('"\\u001b[2J\\u009b2J"\n');
});
