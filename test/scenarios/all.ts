import { circuits } from "./cases/circuits.ts";
import { graphs } from "./cases/graphs.ts";
import { operating } from "./cases/operating.ts";
import { policies } from "./cases/policies.ts";
import { pools } from "./cases/pools.ts";
import { repair } from "./cases/repair.ts";
import { starts } from "./cases/starts.ts";
import { Stage } from "./scenario.ts";
import type { Transport } from "./service.ts";

/** Defines every scenario, with the same ids in whichever process it is called. */
export function stageAll(transport: Transport) {
  const topics = { operating, repair, pools, circuits, starts, policies, graphs };
  return Object.entries(topics).flatMap(([topic, scenarios]) =>
    Object.entries(scenarios).map(([name, define], position) => {
      const stage = new Stage(`${topic}${position}`, transport);
      return { name: `${topic}: ${name}`, stage, script: define(stage) };
    }),
  );
}
