import { dag } from "bide";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import { Committer } from "../../../src/objects/committer.ts";
import { down, kit, logOf, start, startTask, trigger } from "../features/support.ts";

const PEM_LINES = ["MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj", "MzEfYyjiWA4R4/M2bS1G+w=="];
const PEM = `-----BEGIN PRIVATE KEY-----\n${PEM_LINES.join("\n")}\n-----END PRIVATE KEY-----\n`;
const ACCOUNT = {
  type: "service_account",
  project_id: "billing-prod-2027",
  private_key_id: "3f9a1c0de4b5a6978",
  private_key: PEM,
  token_uri: "https://oauth2.example.com/token",
  universe_domain: "googleapis.com",
};
const ACCOUNT_SECRETS = [ACCOUNT.private_key_id, PEM.trim(), ...PEM_LINES];
const ACCOUNT_WORDS = [ACCOUNT.type, ACCOUNT.project_id, ACCOUNT.token_uri, ACCOUNT.universe_domain];

/** What is stored of each text that a task logs. */
async function logged(texts: string[], env: object, unmasked: string[] = []) {
  startTask({ run: ({ log }) => texts.forEach((text) => log(text)) }, {}, { env, unmasked });
  return (await (await trigger()).logs("call")).map(({ message }) => message);
}

test.each<[string, unknown, string[], string[]]>([
  ["JSON", JSON.stringify(ACCOUNT, null, 2), ACCOUNT_SECRETS, ACCOUNT_WORDS],
  ["an object", ACCOUNT, ACCOUNT_SECRETS, ACCOUNT_WORDS],
  ["JSON in base64", btoa(JSON.stringify(ACCOUNT)), ACCOUNT_SECRETS, ACCOUNT_WORDS],
  [
    "nested JSON",
    '{"db":{"password":"swordfishes","user":"reporting"},"tokens":{"acme":"lowercase"},"eu":["k3J9x0Qm2"],"pin":12345678,"tier":"enterprise"}',
    ["swordfishes", "lowercase", "k3J9x0Qm2", "12345678"],
    ["reporting", "enterprise", "password"],
  ],
  ["a URL in JSON", { url: "redis://:swordfishes@cache.example.com" }, ["swordfishes"], ["cache.example.com"]],
  [
    "a URL with a password",
    "postgres://reporting:p%40ss%2Fword1@db.example.com:5432/warehouse?sslmode=verify-full",
    ["p%40ss%2Fword1", "p@ss/word1", btoa("reporting:p@ss/word1")],
    ["reporting", "db.example.com", "warehouse", "verify-full"],
  ],
  ["a URL that no parser takes", "mongodb://app:pa#ss/word1@a.example:1,b.example:2/shop", ["pa#ss/word1"], []],
  ["a URL with a key as its user", "https://0a1b2c3d4e5f60718293@errors.example.com/1", ["0a1b2c3d4e5f60718293"], []],
  [
    "a URL with a query",
    "https://files.example.com/subscriptions?format=markdown&sig=Ab%2Bc9%2FxyZ&api_key=lowercase",
    ["Ab+c9/xyZ", "Ab%2Bc9%2FxyZ", "lowercase"],
    ["markdown", "subscriptions"],
  ],
  [
    "a URL with a token in its path",
    "https://hooks.example.com/incoming-notifications/T0123/u8Zq1LxN0pR7sTvW3yAbCdEf",
    ["u8Zq1LxN0pR7sTvW3yAbCdEf"],
    ["incoming-notifications", "hooks.example.com"],
  ],
  [
    "a connection string",
    "Server=db.example.com;Initial Catalog=warehouse;User Id=reporting;Password=two words&more;AccountKey=a1B2c3D4e5==",
    ["two words&more", "a1B2c3D4e5=="],
    ["db.example.com", "warehouse", "reporting"],
  ],
  ["libpq's settings", "host=db.example.com password='two words' dbname=warehouse", ["two words"], ["warehouse"]],
  ["a PEM key", PEM, [...PEM_LINES, PEM_LINES.join("")], ["-----BEGIN PRIVATE KEY-----"]],
  ["a PEM key on one line", PEM.replaceAll("\n", "\\n"), PEM_LINES, []],
  ["a user and a password", "reporting:swordfishes", ["swordfishes"], ["reporting"]],
  ["a password with spaces", "reporting:two more words", ["two more words"], ["reporting"]],
  [
    "secrets named for what they open",
    { passwords: { db: "swordfishes" }, server: "k3J9x0Qm2" },
    ["swordfishes", "k3J9x0Qm2"],
    [],
  ],
  ["a bearer header", "Bearer swordfishes", ["swordfishes"], []],
  ["a basic header", `Basic ${btoa("reporting:swordfishes")}`, ["swordfishes"], ["reporting"]],
  ["a list of keys", "sk_live_4eC39HqLyjWD, sk_live_9zX81KpMnbVC", ["sk_live_4eC39HqLyjWD"], []],
  ["a sentence", "Quarterly reporting for customers", [], ["reporting", "customers"]],
  ["a stand-in for a binding", { get: () => null, rows: ["order-20270101"] }, [], ["order-20270101"]],
])("of %s, the secret parts are masked and the words are not", async (_, variable, secrets, words) => {
  expect(await logged([...secrets, ...words], { SECRET: variable })).toEqual([...secrets.map(() => "***"), ...words]);
});

test("no part of an unmasked variable is masked", async () => {
  expect(await logged(ACCOUNT_SECRETS, { ACCOUNT }, ["ACCOUNT"])).toEqual(ACCOUNT_SECRETS);
});

test("a part is masked in the error, and in JSON within JSON", async () => {
  const password = 'quote"and\\slash';
  startTask(
    { run: () => Promise.reject({ body: JSON.stringify({ password }) }) },
    {},
    { env: { LOGIN: JSON.stringify({ user: "reporting", password }) } },
  );
  const run = await trigger();
  const masked = JSON.stringify({ body: '{"password":"***"}' });
  expect([(await run.task("call")).error?.message, await logOf(run)]).toEqual([masked, masked]);
});

test.each<[string, object]>([
  ["a URL", { DATABASE: "postgres://app:hunter2@db.example.com/shop" }],
  ["a query", { FEED: "https://feed.example.com/?pass=hunter2" }],
  ["JSON", { LOGIN: '{"user":"app","dbPassword":"hunter2"}' }],
  ["a connection string", { DATABASE: "Server=db;Pwd=hunter2" }],
  ["a variable of that name", { DB_PASSWORD: "hunter2" }],
])("a short password in %s is masked where it stands alone", async (_, env) => {
  const texts = ["hunter2", "login with 'hunter2' failed", String.raw`a\nhunter2`, "x%3Ahunter2", "hunter23 bhunter2"];
  const masked = ["***", "login with '***' failed", String.raw`a\n***`, "x%3A***", "hunter23 bhunter2"];
  expect(await logged(texts, env)).toEqual(masked);
});

test("other short values are left, and a password's symbols are taken as they are", async () => {
  const env = { REGION: "eu-west", USE_TOKEN: "true", CACHE: "redis:6379", PIN: "12", DB: "db://app:a.c(+@host" };
  const words = ["eu-west", "true", "6379", "12", "abc(+"];
  expect(await logged([...words, "a.c(+"], env)).toEqual([...words, "***"]);
});

const KEY = `sk_${"4eC39HqLyjWD".repeat(20)}`;

test("a secret is masked where a schema's long message was cut through it", async () => {
  const flowWith = (params: z.ZodType) => {
    const flow = dag("flow", { params });
    flow.task("call", { after: [flow.sleep("nap", { duration: "1h" })], run: () => 1 });
    return flow;
  };
  start([flowWith(z.unknown())], { env: { KEY } });
  const run = await trigger();
  await kit.deploy({ dags: [flowWith(z.unknown().refine(() => false, `Not valid for ${KEY}`))] });
  await run.finish();
  expect((await run.task("call")).error?.message).toBe('Invalid params for DAG "flow": Not valid for ***….');
});

test("and where a policy's wrong answer was", async () => {
  startTask({ retryPolicy: () => KEY as never, run: down }, {}, { env: { KEY } });
  const log = await logOf(await trigger());
  expect(log).toContain('"***…"');
  expect(log).not.toContain("sk_4");
});

test("an error of the platform is masked in an object's log", async () => {
  const log = vi.fn<(...line: unknown[]) => void>();
  const storage = { getAlarm: () => Promise.resolve(null), setAlarm: () => {} };
  const runtime = { env: { KEY }, now: () => 0, log };
  const committer = new Committer("flow", storage as never, runtime as never, { load: down, settle: down });
  await committer.alarm(() => Promise.reject(new Error("Failed", { cause: `D1 refused ${KEY}` })));
  expect(log.mock.calls).toEqual([["error", "alarm_failed", { object: "flow", error: "D1 refused ***" }]]);
});

test("a circuit's key that is a secret is masked in its alert's id too", async () => {
  const env = { API_TOKEN: "tenant-token-0123456789" };
  startTask({ circuitBreaker: { maxFailures: 1, key: () => env.API_TOKEN }, run: down }, {}, { env });
  await trigger();
  await kit.advance("1s");
  expect(kit.alerts.map(({ kind }) => kind)).toContain("circuit_opened");
  expect(JSON.stringify(kit.alerts)).not.toContain(env.API_TOKEN);
});
