// `bide check` on copies of the template, each with one thing changed.
import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { findingsOf } from "../../../src/cli/project/check/findings.ts";
import type { Loaded } from "../../../src/cli/project/check/probe.ts";
import { readProject } from "../../../src/cli/project/check/project.ts";
import type { Outline } from "../../../src/operations/deployment/outline.ts";
import { ROOT, scratchFolder, startCli } from "../../support/command.ts";

/** A file's new text, or what to replace in it. */
type Edits = Record<string, string | [from: string | RegExp, to: string]>;

function projectWith(edits: Edits): string {
  const folder = scratchFolder();
  cpSync(join(ROOT, "template"), folder, { recursive: true });
  mkdirSync(join(folder, "node_modules/bide/dist/dashboard"), { recursive: true });
  writeFileSync(
    join(folder, "node_modules/bide/index.js"),
    `export * from ${JSON.stringify(join(ROOT, "src/index.ts"))};`,
  );
  for (const name of ["wrangler", "zod"])
    symlinkSync(join(ROOT, "node_modules", name), join(folder, "node_modules", name));
  for (const [name, edit] of Object.entries(edits)) {
    const path = join(folder, name);
    writeFileSync(path, typeof edit === "string" ? edit : readFileSync(path, "utf8").replace(...edit));
  }
  return folder;
}

const check = (edits: Edits, ...args: string[]) => startCli(["check", ...args], { cwd: projectWith(edits) }).ended;

test("the template passes, its next ticks are printed, and no state is left", async () => {
  const cwd = projectWith({
    "src/greet.ts": [
      '"0 9 * * *"',
      '"0 9 * * *", timezone: "Asia/Tokyo", startDate: "2100-01-01", except: ["2100-01-02"]',
    ],
  });
  const { code, stdout } = await startCli(["check", "--ticks", "2"], { cwd }).ended;

  expect(stdout.split("\n").slice(0, 4)).toEqual([
    "greet (2 tasks): At 09:00; except on 2100-01-02",
    expect.stringMatching(/^ {2}2100-01-01T00:00:00Z {2}Friday,? 1 January 2100 at 09:00:00 in Asia\/Tokyo$/),
    expect.stringMatching(/^ {2}2100-01-03T00:00:00Z/),
    "",
  ]);
  expect(stdout).not.toMatch(/failed|warning/);
  expect(code).toBe(0);
  expect(readdirSync(cwd, { recursive: true }).join()).not.toContain(".wrangler/state");
});

test("a Worker passes that uses the platform, any TypeScript, its own modules and wrapped exports", async () => {
  const { code, stdout } = await check(
    {
      "wrangler.toml": [
        "[assets]",
        `rules = [{ type = "Text", globs = ["**/*.md"], fallthrough = true }]
        vars = { CRON = "0 7 1 1 *" }
        services = [{ binding = "OTHER", service = "another-worker" }]
        ai = { binding = "AI" }
        [assets]`,
      ],
      ".dev.vars": "CRON=local\nAPI_KEY=key",
      "tsconfig.json": ['"strict"', '"paths": { "@/*": ["./src/*"] }, "strict"'],
      "src/about.md": "About",
      "src/query.sql": "select 1",
      "src/worker.ts": `
        import { env, WorkerEntrypoint } from "cloudflare:workers";
        import { createScheduler, dag } from "bide";
        import about from "./about.md";
        import query from "./query.sql";
        import { greet } from "@/greet";
        enum Zone { Home = "Europe/Berlin" }
        class Service { constructor(private key: string, readonly statement: unknown) {} }
        new Service(env.API_KEY.trim(), env.BIDE_DB.prepare(query));
        const yearly = dag("yearly", { schedule: env.CRON, timezone: Zone.Home, description: about });
        yearly.task("ask", { run: () => env.OTHER.fetch("/") });
        const scheduler = createScheduler({ dags: [greet, yearly] });
        export class DagObject extends scheduler.DagObject {}
        export const { TaskObject, RunnerObject } = scheduler;
        export default class extends WorkerEntrypoint {
          queue(batch) { return scheduler.queue(batch, this.env); }
          scheduled(controller) { return scheduler.scheduled(controller, this.env); }
        }`,
    },
    "--json",
  );
  const nextTicks = Array(3).fill(expect.stringContaining("-01-01T06:00:00"));
  expect(JSON.parse(stdout)).toMatchObject({ ok: true, dags: [{ dagId: "greet" }, { dagId: "yearly", nextTicks }] });
  expect(code).toBe(0);
});

test("a task Worker passes without the scheduler's bindings", async () => {
  const config = "examples/routed/wrangler.signer.toml";
  expect(await startCli(["check", "--config", config]).ended).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("consumes bide-signing"),
  });
});

test.each<[string, Edits, RegExp]>([
  [
    "a bad cron",
    { "src/greet.ts": ["0 9 *", "0 25 *"] },
    /code +failed +src.greet.ts:6: DAG "greet": "0 25 \* \* \*" is not/,
  ],
  ["a bad option", { "src/greet.ts": ["after:", "afer:"] }, /src.greet.ts:\d+: .*unknown option "afer"/],
  ["a syntax error", { "src/greet.ts": ["export class", "export klass"] }, /cannot build the Worker[^]*src.greet.ts:4/],
  ["a broken configuration", { "wrangler.toml": ["[triggers]", "[triggers"] }, /failed +.*wrangler.toml:13: /],
  ["a timer at the top level", { "src/worker.ts": [/$/, "setTimeout(() => {}, 1);"] }, /failed .*global scope/],
  ["an unbound queue", { "src/greet.ts": ["after:", 'queue: "MAIL", after:'] }, /No queue is bound as MAIL/],
  [
    "handlers that are left out",
    { "src/worker.ts": ["default scheduler", "default { fetch: scheduler.fetch }"] },
    /no queue handler[^]*no scheduled handler/,
  ],
  [
    "classes that are swapped",
    { "src/worker.ts": ["DagObject, TaskObject", "DagObject: TaskObject, TaskObject: DagObject"] },
    /BIDE_DAG is bound to Bide's TaskObject/,
  ],
  [
    "a Worker with no scheduler",
    { "wrangler.toml": [/\[assets\][^]*/, ""], "src/worker.ts": "export default { fetch() {} };" },
    /makes no scheduler/,
  ],
])("%s fails it", async (_name, edits, cause) => {
  expect(await check(edits)).toMatchObject({ code: 1, stdout: expect.stringMatching(cause) });
});

describe("of a configuration", () => {
  const loaded: Loaded & Outline = {
    outlines: [],
    handlers: ["queue", "scheduled"],
    classes: {},
    isTaskWorker: false,
    queues: [],
    dags: [],
  };
  function faults(edit: Edits[string], env = ""): string[] {
    const config = join(projectWith({ "wrangler.toml": edit }), "wrangler.toml");
    return Object.entries(findingsOf({ ...readProject({ config, env }), ...loaded }))
      .filter(([, { status }]) => status !== "ok")
      .map(([name, { status, detail, mend }]) => `${name} ${status}: ${detail} ${mend}`);
  }

  test.each<[string | RegExp, string, string, RegExp]>([
    ['"BIDE_DB"', '"DB"', "", /^bindings failed.*No D1 database is bound as BIDE_DB/],
    [/(staging.d1_databases..\nbinding = )"BIDE_DB"/, '$1"DB"', "staging", /^bindings failed.*under \[env.staging\]/],
    ['binding = "BIDE_ASSETS"', "", "", /^bindings warning/],
    [/\[exports\][^[]*/, '[[migrations]]\ntag = "1"\nnew_classes = ["DagObject"]\n', "", /^objects failed.*SQLite/],
    [/(consumers..\nqueue = )"my-dags"/, '$1"other"', "", /^queue failed.*does not consume its BIDE_QUEUE/],
    ["max_batch_timeout = 0", "", "", /^queue warning.*can wait 5s/],
    [/\nqueue = "my-dags-staging"/g, '\nqueue = "my-dags"', "staging", /^queue failed.*production's too/],
    ['_name = "my-dags-staging"', '_name = "my-dags"', "staging", /^database failed.*production's too/],
    [/database_name = .*/g, '$&\ndatabase_id = "one"', "staging", /^database failed.*one is production's too/],
    ['"* * * * *"', '"0 * * * *"', "", /^cron failed/],
    ["2026-12-01", "2026-06-01", "", /^runtime warning/],
  ])("%s changed to %j is found", (from, to, env, fault) => {
    expect(faults([from, to], env)).toEqual([expect.stringMatching(fault)]);
  });

  test("staging passes, and so does a scheduler that leaves its queue to a task Worker", () => {
    expect(faults(["", ""], "staging")).toEqual([]);
    const elsewhere = '"RunnerObject", script_name = "tasks" },$1[[d1_';
    expect(faults([/"RunnerObject" },([^]*?)\[\[queues.consumers[^]*?\[\[d1_/, elsewhere])).toEqual([]);
  });
});
