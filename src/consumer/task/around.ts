import type { Around, DagDefinition, TaskContext } from "../../define/definition.ts";
import { FailError } from "../../define/errors.ts";
import type { Runtime } from "../../engine/kernel/runtime.ts";
import { withinLimit } from "../../engine/kernel/time/time-limit.ts";
import type { Invocation } from "../invocation.ts";
import type { CodeCall } from "./code-call.ts";

/** For what `around` does before it calls `next`, and again for what it does afterwards. */
const AROUND_TIMEOUT_MS = 30_000;

/** The code's own result counts, so a wrapper that forgets to return it, or swallows its error, cannot make a task green. */
async function callAround(
  runtime: Runtime,
  around: Around,
  context: TaskContext,
  code: () => Promise<unknown>,
): Promise<unknown> {
  const limited = (work: Promise<unknown>): unknown =>
    withinLimit(runtime, work, { limitMs: AROUND_TIMEOUT_MS, what: "`around`", abort: () => {} });
  const called = Promise.withResolvers<void>();
  let inner: Promise<unknown> | undefined;
  const next = (): Promise<unknown> => {
    called.resolve();
    return (inner ??= code());
  };
  const outer = (async (): Promise<unknown> => around(context, next))();
  try {
    await limited(Promise.race([outer, called.promise]));
  } finally {
    // From here on, `next` must not start the code.
    inner ??= Promise.reject(
      new FailError("`around` did not call next(), so the task's code was not run.", { countsAsFailure: false }),
    );
    await Promise.allSettled([inner]);
  }
  await limited(outer);
  return inner;
}

/** The scheduler's is outside the DAG's. */
export function withArounds(
  { runtime, definitions }: Invocation,
  dag: DagDefinition,
  context: TaskContext,
  call: CodeCall,
): Promise<unknown> {
  const [outer, inner] = [definitions.around, dag.around];
  if (!outer && !inner) return call.run();
  const wrap = (around: Around | undefined, code: () => Promise<unknown>): Promise<unknown> =>
    around ? callAround(runtime, around, context, code) : code();
  return wrap(outer, () => wrap(inner, () => call.run()));
}
