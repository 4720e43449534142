import { createTestKit } from "bide/testing";
import { expect, test } from "vitest";
import { documents, searchIndex } from "../../../examples/dags/documents.ts";
import { fakeServices, serviceUrls } from "./fake-services.ts";

const startKit = () => createTestKit({ dags: [documents, searchIndex], env: serviceUrls });

test("each document is mapped over, and a burst of them rebuilds the index once", async () => {
  const services = fakeServices();
  const kit = startKit();
  const run = await kit.trigger(documents, { params: { text: "Blue whale.\r\n\r\nBlue moon, blue moon.\n\nNo." } });
  await kit.trigger(documents);
  await kit.advance("1m");

  expect((await run.task("words", 2)).output).toEqual([]);
  expect((await run.task("keywords")).output).toEqual([
    { word: "blue", count: 3 },
    { word: "moon", count: 2 },
    { word: "whale", count: 1 },
  ]);
  expect(await kit.runs(searchIndex)).toMatchObject([{ trigger: "asset", state: "success" }]);
  expect(services.posted("/rebuilds")).toEqual([{ changed: 2 }]);
});

test("an empty document fails and starts nothing", async () => {
  const kit = startKit();
  const run = await kit.trigger(documents, { params: { text: " " } });
  await kit.advance("1m");
  expect(await run.states()).toEqual({ chunks: "failed", words: "upstream_failed", keywords: "upstream_failed" });
  expect(await kit.runs(searchIndex)).toEqual([]);
});
