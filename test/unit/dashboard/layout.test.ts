import * as fc from "fast-check";
import { expect, test } from "vitest";
import { layOut, NODE } from "../../../src/dashboard/graph/layout.ts";

/** Each task follows up to three earlier ones. */
const graphs = (minLength: number, maxLength: number) =>
  fc.array(fc.array(fc.nat(), { maxLength: 3 }), { minLength, maxLength }).map((picks) =>
    picks.map((chosen, index) => ({
      taskId: `t${index}`,
      upstream: index === 0 ? [] : [...new Set(chosen.map((pick) => `t${pick % index}`))],
    })),
  );

test.for([
  ["small", graphs(1, 15)],
  ["large", graphs(61, 90)],
] as const)("in a %s graph edges point right and no tasks overlap", async ([, arbitrary]) => {
  await fc.assert(
    fc.property(arbitrary, (tasks) => {
      const { positions, edges } = layOut(tasks);
      expect(positions.size).toBe(tasks.length);
      expect(edges.filter(({ from, to }) => positions.get(from)!.x + NODE.width >= positions.get(to)!.x)).toEqual([]);
      const corners = [...positions.values()];
      const overlapping = corners.filter((a) =>
        corners.some((b) => a !== b && Math.abs(a.x - b.x) < NODE.width && Math.abs(a.y - b.y) < NODE.height),
      );
      expect(overlapping).toEqual([]);
    }),
    { seed: 7, numRuns: 30 },
  );
});

test("a chain of 5,000 tasks is one row", () => {
  const chain = Array.from({ length: 5000 }, (_, index) => ({
    taskId: `t${index}`,
    upstream: index ? [`t${index - 1}`] : [],
  }));
  expect(layOut(chain).height).toBe(NODE.height);
});
