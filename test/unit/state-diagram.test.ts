import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { PENDING } from "../../src/engine/dag/model/status.ts";
import { checkTransition, transitions } from "../../src/engine/dag/model/transitions.ts";

/** An operator can make these from nearly every state, and they would hide the rest. */
const byHand = ["cancel", "mark", "clear", "reopen", "giveUp"];
const grouped = (place: string) =>
  ["success", "failed", "skipped", "upstream_failed", "cancelled"].includes(place) ? "ended" : place;

function drawDiagram(): string {
  const arrows = Object.entries(transitions)
    .filter(([name]) => !byHand.includes(name))
    .flatMap(([name, { from, to }]) =>
      from.flatMap((a) => to.map((b) => `  ${grouped(a)} --> ${grouped(b)}: ${name}`)),
    );
  return ["```mermaid", "stateDiagram-v2", "  [*] --> pending", ...new Set(arrows), "```"].join("\n");
}

test("the manual's state diagram is the table of transitions", () => {
  const page = readFileSync("docs/architecture.md", "utf8");
  expect(/```mermaid\n[^`]*```/.exec(page)?.[0]).toBe(drawDiagram());
  for (const name of byHand) expect(page).toContain(`\`${name}\``);
});

test("a move that is not in the table throws", () => {
  expect(() => checkTransition("report", PENDING, { phase: "ended", state: "success" })).toThrow(
    '"report" does not take an instance from pending to success.',
  );
});
