import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { startCli } from "../../support/command.ts";

async function listRunsFrom(pages: object[]) {
  const server = createServer((_, response) => {
    response.setHeader("content-type", "application/json").end(JSON.stringify(pages.shift()));
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const env = { BIDE_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, BIDE_TOKEN: "any" };
  return startCli(["runs", "billing", "--json"], { env }).ended;
}

test("a stale list is printed, with one warning on stderr", async () => {
  const { code, stdout, stderr } = await listRunsFrom([
    { items: [{ runId: "a" }], nextCursor: "more", stale: true },
    { items: [], nextCursor: null, stale: true },
  ]);
  expect([code, JSON.parse(stdout)]).toEqual([0, [{ runId: "a" }]]);
  expect(stderr.match(/warning: History is behind/g)).toHaveLength(1);
});

test("a fresh list has none", async () => {
  expect((await listRunsFrom([{ items: [], nextCursor: null }])).stderr).not.toContain("History");
});
