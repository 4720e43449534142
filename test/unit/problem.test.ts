import { expect, test } from "vitest";
import { problemFor } from "../../src/api/http/problem.ts";
import { Unavailable } from "../../src/operations/service.ts";

test.for([
  ["GET", false],
  ["HEAD", false],
  ["POST", true],
  ["DELETE", true],
] as const)("an outage during a %s warns of a change: %s", async ([method, warns]) => {
  const answer = problemFor(new Unavailable("D1 did not answer."), method, () => {});
  expect(answer.status).toBe(503);
  expect((await answer.text()).includes("may or may not have been made")).toBe(warns);
});
