import { resolve } from "node:path";
import { expect, test } from "vitest";
import { unstable_readConfig } from "wrangler";

const config = resolve(import.meta.dirname, "../../../template/wrangler.toml");

function read(env: string) {
  const { name, queues, d1_databases, durable_objects, exports, triggers, assets } = unstable_readConfig({
    config,
    env,
  });
  return { name, queues, d1_databases, durable_objects, exports, triggers, assets };
}

test("the template's staging is production under other names", () => {
  const production = JSON.stringify(read(""));
  const renamed = JSON.parse(production.replaceAll('"my-dags"', '"my-dags-staging"'));
  renamed.d1_databases[0].preview_database_id = "staging";
  expect(production.match(/"my-dags"/g)).toHaveLength(4);
  expect(read("staging")).toEqual(renamed);
});
