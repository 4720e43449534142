import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { readPlatform } from "../../../src/testing/model/options.ts";
import { type CommandOptions, scratchFolder, startCli } from "../../support/command.ts";
import { type RunningWorker, startWorker } from "../../support/server.ts";

const HOOK_SECRET = "whsec_c2VjcmV0LWZvci10ZXN0cy1vbmx5";
const TRIGGER_TOKEN = "trigger-token-0123456789abcdef";
const ESCAPE = "\u001b";

let server: RunningWorker;
beforeAll(async () => {
  const vars = { HOOK_SECRET, BIDE_TRIGGER_TOKEN: TRIGGER_TOKEN };
  server = await startWorker({ main: "test/e2e/cli/worker.ts", vars, onLog: () => {} });
});
afterAll(() => server.stop());

const begin = (line: string, options: CommandOptions = {}) =>
  startCli(line.split(" "), { ...options, env: { BIDE_URL: server.url, BIDE_TOKEN: server.token, ...options.env } });
const bide = (line: string, options?: CommandOptions) => begin(line, options).ended;
const text = async (line: string) => (await bide(line)).stdout;
const json = async (line: string, options?: CommandOptions) =>
  JSON.parse((await bide(`${line} --json`, options)).stdout);

describe("runs", () => {
  test("trigger --wait shows the end of each task, and the run can be looked into", async () => {
    const { code, stdout } = await bide("trigger report --run-id good --params - --wait", { input: '{"text":"hi"}' });
    expect(code).toBe(0);
    expect(stdout).toMatch(/build +success +\(1 reschedule\)\n.* send +success\n.* run +success +2 success/);

    expect(await text("runs report --state SUCCESS")).toMatch(/report +good +success +api/);
    expect(await text("runs show report good")).toMatch(/Params +{"text":"hi"[^]*build +success +1 +1/);
    expect(await json("tasks report good")).toMatchObject([{ taskId: "build", output: "hi" }, { taskId: "send" }]);
    expect(await text("tasks show report good build")).toMatch(/1 of 3 +policy .* Not ready/);
  });

  test("a failed run exits with 3, and can be cleared and marked", async () => {
    expect(
      await bide('trigger report --run-id bad --logical-date 2020-02-02 --params {"fails":true} --wait'),
    ).toMatchObject({
      code: 3,
      stdout: expect.stringMatching(/build +failed +Error: hello/),
    });
    expect(await text("clear report bad --task build --downstream --dry-run")).toMatch(/Would clear 2 .*failed/);
    expect(await json("clear report --from 2020-02-02 --to 2020-02-02")).toEqual([
      { runId: "bad", changed: 2, joins: [], leaves: [], refused: null },
    ]);
    expect((await bide("wait report bad")).code).toBe(3);
    expect((await json('mark report bad build success --output "mended"')).changed).toContainEqual({
      taskId: "build",
      mapIndex: -1,
    });
    expect((await bide("wait report bad")).code).toBe(0);
    expect(await json("tasks report bad")).toMatchObject([{ output: "mended" }, { output: "mended" }]);
  });

  test("clear --fresh gives a new idempotency key, and a plain clear does not", async () => {
    const keys = [];
    for (const line of ["trigger keyed --run-id keys", "clear keyed keys", "clear keyed keys --fresh"]) {
      await bide(line);
      await bide("wait keyed keys");
      keys.push((await json("tasks keyed keys"))[0].output);
    }
    expect(keys).toEqual(["keyed/keys/key", "keyed/keys/key", expect.stringMatching(/^keyed\/keys\/key./)]);
  });

  test("a paused DAG keeps its run queued, and a cancel exits with 4", async () => {
    expect(await text("pause approval")).toBe("approval is paused.\n");
    const waiting = begin("trigger approval --run-id held --wait");
    await waiting.printed(/run +queued/);
    await bide("cancel approval held --note mistake");
    expect(await waiting.ended).toMatchObject({ code: 4, stdout: expect.stringContaining("mistake") });
    expect(await json("unpause approval")).toMatchObject({ paused: false });
  });

  test("logs --follow prints what is written after an event, and ends with the task", async () => {
    await bide("trigger approval --run-id asked");
    const following = begin("logs approval asked act --follow");
    expect(await text('event approval asked ask --data {"ok":true}')).toBe("Delivered.\n");
    expect(await following.ended).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^\S+ +try 1 +info +ok is true\n$/),
    });
  });

  test("a trigger-only token can wait", async () => {
    const result = await bide("trigger report --wait", { env: { BIDE_TOKEN: TRIGGER_TOKEN } });
    expect(result).toMatchObject({ code: 0, stdout: expect.stringContaining("success") });
  });

  test("escapes in users' text are spelled out everywhere", async () => {
    const input = JSON.stringify({ text: `${ESCAPE}[2Jgone\u009b`, fails: true });
    const outputs = [
      (await bide("trigger report --run-id escapes --params - --wait", { input })).stdout,
      await text("logs report escapes build --follow"),
      await text("runs show report escapes"),
      await text("tasks show report escapes build --json"),
    ];
    for (const output of outputs) expect(output).toContain("\\u001b[2Jgone\\u009b");
  });
});

test("an open circuit makes a run exit with 2, and replay runs what it skipped", async () => {
  expect(await text("circuits open guarded call --reason maintenance")).toMatch(/open .*maintenance/);
  expect((await bide("trigger guarded --run-id skipped --wait")).code).toBe(2);
  await expect.poll(() => text("circuits --state open")).toMatch(/guarded +call/);
  expect(await json("circuits reset guarded call")).toMatchObject({ state: "closed" });
  expect(await text("circuits replay guarded call")).toContain("1 skipped task instance again");
  expect(await json("wait guarded skipped")).toMatchObject({ state: "success" });
  await expect.poll(() => text("circuits show guarded call")).toMatch(/opened_by_hand +operator/);
});

test("a backfill previews, shows its progress and reports a failed run", async () => {
  const range = "backfill yearly --from 2009-01-01 --to 2011-12-31";
  expect(await text(`${range} --dry-run`)).toContain("Would run 3 of 3 ticks");
  const { code, stderr } = await bide(range);
  expect(code).toBe(3);
  expect(stderr).toMatch(/\[#+] 3\/3 +2 succeeded, 1 failed\n$/);
  expect(await text("backfill list yearly")).toMatch(/finished .* 3\/3/);
});

test("lists and shows DAGs, ticks and pools", async () => {
  expect(await json("dags --tag finance")).toMatchObject([{ dagId: "report" }]);
  expect(await text("dags show approval")).toMatch(/ask +event .* softFail /);
  expect(await text("dags show report")).toMatch(/send +task .* build\n/);
  expect(await json("ticks yearly --after 2030-01-01 -n 2")).toEqual([
    "2030-06-30T22:00:00.000Z",
    "2031-06-30T22:00:00.000Z",
  ]);
  expect(await text("ticks yearly --after 2030-01-01 -n 1")).toContain("1 July 2030");
  expect(await text("pools resize warehouse 7")).toMatch(/warehouse +\d\/7/);
});

test("a signed webhook starts one run for each delivery id, and a wrong secret none", async () => {
  const line = 'webhook hooked --secret-name HOOK_SECRET --id once --data {"id":7}';
  const { runId } = await json(line, { env: { HOOK_SECRET } });
  expect(await json(line, { env: { HOOK_SECRET } })).toEqual({ runId });
  expect(await bide(line, { env: { HOOK_SECRET: "d3Jvbmc=" } })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("signature"),
  });
  expect(await json("runs hooked")).toMatchObject([{ runId }]);
});

test("a webhook's long id is sent as written, as its real sender would", async () => {
  const line = 'webhook hooked --secret-name HOOK_SECRET --data {"id":820982911946154508}';
  const { runId } = await json(line, { env: { HOOK_SECRET } });
  expect(await json(`runs show hooked ${runId}`)).toMatchObject({ params: { id: "820982911946154508" } });
});

describe("errors go to stderr, name the cause and exit with 1", () => {
  test.for([
    ["trigger reprot", {}, /reprot.*report/],
    ['trigger report --params {"txet":1}', {}, /txet/],
    ["trigger report --params {text}", {}, /--params is not valid JSON/],
    ["clear report", {}, /Name one run/],
    ["runs --limit many", {}, /whole number/],
    ["dags", { BIDE_TOKEN: "wrong" }, /token/],
    ["dags", { BIDE_URL: "bide.example.com" }, /BIDE_URL is "bide.example.com"/],
  ] as const)("%s %j", async ([line, env, cause]) => {
    expect(await bide(line, { env })).toEqual({ code: 1, stdout: "", stderr: expect.stringMatching(cause) });
  });
});

test("colours a pipe only when asked to", async () => {
  expect((await bide("pools", { env: { FORCE_COLOR: "1" } })).stdout).toContain(ESCAPE);
  expect((await bide("pools")).stdout).toMatch(/^POOL/);
});

test("finds the local server and its token from a folder of the project, and keeps that token local", async () => {
  const project = scratchFolder();
  const cwd = join(project, ".wrangler");
  mkdirSync(cwd);
  writeFileSync(join(project, ".dev.vars"), `\ufeffBIDE_TOKEN="${server.token}"\r\n`);
  writeFileSync(join(cwd, "bide-url"), server.url);
  expect(await startCli(["pools"], { cwd }).ended).toMatchObject({ code: 0, stderr: "" });

  const elsewhere = await startCli(["pools"], { cwd, env: { BIDE_URL: "https://bide.invalid" } }).ended;
  expect(elsewhere.stderr).toContain("No token for https://bide.invalid");
});

describe("doctor", () => {
  const statuses = (checks: { name: string; status: string }[]) =>
    checks.map(({ name, status }) => `${name} ${status}`);

  test("passes a sound deployment", async () => {
    const { ok, checks } = await json("doctor");
    expect(ok).toBe(true);
    expect(statuses(checks)).toEqual(expect.arrayContaining(["token ok", "migrations ok", "queue ok", "secrets ok"]));
  });

  test("prints its timings as an option that the kit takes", async () => {
    const [, options] = /^ +platform: (\{.*\}),$/m.exec(await text("doctor"))!;
    const platform = JSON.parse(options!.replaceAll(/(\w+):/g, '"$1":'));
    expect(Object.keys(platform)).toEqual(["queueDelay", "callTime", "commitTime", "newObjectTime"]);
    expect(readPlatform(platform).callTime).toBe(Number.parseInt(platform.callTime));
  });

  test("names the mend for a wrong token, a missing secret and a server that is down", async () => {
    expect(await bide("doctor", { env: { BIDE_TOKEN: "wrong" } })).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/token +failed[^]*Mend: .*wrangler secret put BIDE_TOKEN/),
    });

    const bare = await startWorker({ main: "test/e2e/cli/worker.ts" });
    const env = { BIDE_URL: bare.url };
    const withoutSecret = await bide("doctor", { env }).finally(bare.stop);
    expect(withoutSecret).toMatchObject({ code: 1, stdout: expect.stringMatching(/secrets +failed .*hooked/) });
    expect((await bide("doctor", { env })).stdout).toMatch(/server +failed .*npm start/);
  });
});
