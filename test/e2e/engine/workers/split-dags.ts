// Each piece of user code says in which Worker it ran.
import { dag } from "bide";
import { settings } from "./outside.ts";

export const { worker, maxRunners } = settings<{ worker: string; maxRunners?: number }>();
export const note = (what: string) => console.log(`${what} in ${worker}`);

const failing = dag("failing", { onFailure: () => note("onFailure") });
const pooled = failing.task("pooled", { pool: "api", run: () => worker });
failing.task("broken", {
  after: [pooled],
  when: () => (note("when"), true),
  run: () => Promise.reject(new Error("broken")),
});

const routed = dag("routed");
routed.task("there", { queue: "OTHER_QUEUE", run: () => worker });

export const dags = [failing, routed];
