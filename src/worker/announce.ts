import type { Definitions } from "../define/definition.ts";
import { outlineOf } from "../operations/deployment/outline.ts";

/**
 * `bide check` sets this global before it loads a Worker. It cannot go by the Worker's exports, which a router or a
 * tracer may have wrapped. The other side is src/cli/project/check/probe.ts.
 */
const LISTENER = Symbol.for("bide.check");

export function announce<Made extends object>(definitions: Definitions, made: Made): Made {
  const listener = Reflect.get(globalThis, LISTENER) as ((found: object) => void) | undefined;
  listener?.({ made, outline: (nowMs: number, tickCount: number) => outlineOf(definitions, nowMs, tickCount) });
  return made;
}
