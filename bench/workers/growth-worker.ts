import { dag, type Task } from "bide";
import { z } from "zod";
import { deploy } from "./deploy.ts";

const params = z.object({ items: z.int() });
const numbers = ({ params: { items } }: { params: { items: number } }): number[] =>
  Array.from({ length: items }, (_, index) => index);

const rows = dag("rows", { params: z.object({ rows: z.array(z.object({ id: z.int(), name: z.string() })) }) });
rows.task("each", { each: rows.task("list", { run: (context) => context.params.rows }), run: ({ item }) => item.id });

const twoMaps = dag("two-maps", { params });
for (const side of ["a", "b"]) {
  const each = twoMaps.task(`list-${side}`, { run: (context) => numbers(context).map((item) => `${side}-${item}`) });
  twoMaps.task(side, { each, concurrency: 5, run: () => 1 });
}

const drained = dag("drained", { params });
drained.task("each", { each: drained.task("list", { run: numbers }), pool: "rated", run: () => 1 });

/** The last item is not ready until it has been poked 200 times. It gives the mean time between the last hundred. */
const straggler = dag("straggler", { params });
const pokes: number[] = [];
straggler.sensor("each", {
  each: straggler.task("list", { run: numbers }),
  interval: "1ms",
  timeout: "1h",
  poke({ item, params: { items } }) {
    if (item < items - 1) return 0;
    if (pokes.push(Date.now()) <= 200) return false;
    const times = pokes.splice(0).slice(100);
    return { ms: ((times.at(-1) ?? 0) - (times[0] ?? 0)) / (times.length - 1) };
  },
});

const keyed = dag("keys", { params });
keyed.task("each", {
  each: keyed.task("list", { run: numbers }),
  circuitBreaker: { maxFailures: 3, key: ({ runId, index }) => `${runId}-${index}` },
  run: () => 1,
});

const outputs = dag("outputs", { params });
outputs.task("each", {
  each: outputs.task("list", { run: numbers }),
  run: ({ item }) => String(item).padEnd(100_000, "o"),
});

/** Ten chained maps, and then a task that runs until it is cancelled. Beside them, a sensor that times its own pokes. */
const large = dag("large", { params });
const list = large.task("list", { run: numbers });
let last: Task = list;
for (let step = 0; step < 10; step++)
  last = large.task(`map${step}`, { each: last as typeof list, run: ({ item }) => item });
large.task("last", { after: [last], run: ({ signal }) => scheduler.wait(240_000, { signal }) });
const watch = { lastAt: 0, lateMs: 0 };
large.sensor("watch", {
  when: (context) => context.params.items === 0,
  interval: "500ms",
  timeout: "1h",
  poke({ log }) {
    if (watch.lastAt > 0) watch.lateMs = Math.max(watch.lateMs, Date.now() - watch.lastAt - 500);
    watch.lastAt = Date.now();
    log(String(watch.lateMs));
    return false;
  },
});

const deployed = deploy({
  dags: [rows, twoMaps, drained, straggler, keyed, outputs, large],
  pools: { rated: { slots: 10, rateLimit: { limit: 1, per: "5ms" } } },
});

export const { DagObject, TaskObject, RunnerObject } = deployed;
export default deployed;
