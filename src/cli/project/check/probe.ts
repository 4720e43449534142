import type { Outline } from "../../../operations/deployment/outline.ts";

/** What a Worker turned out to be, once its code was loaded. */
export interface Loaded {
  /** One for each call of `createScheduler` or `createTaskWorker`. */
  outlines: Outline[];
  /** The methods of its default export, of those that Bide needs. */
  handlers: string[];
  /** For each export that is one of Bide's classes or extends it, which one. */
  classes: Record<string, string>;
}

export type ProbeAnswer = Loaded | { thrown: { message: string; stack: string } };

/** A Worker that loads the module `main`, calls none of its handlers, and answers with a ProbeAnswer. */
export const probeSource = (main: string, tickCount: number): string => `
const found = [];
globalThis[Symbol.for("bide.check")] = (one) => found.push(one);

async function probe() {
  const exports = await import(${JSON.stringify(`./${main}`)});
  const handler = exports.default?.prototype ?? exports.default;
  const own = found.flatMap(({ made }) => Object.entries(made)).filter(([name]) => name.endsWith("Object"));
  const classes = Object.entries(exports).flatMap(([exported, value]) =>
    own.filter(([, base]) => value === base || base.isPrototypeOf(value)).map(([name]) => [exported, name]),
  );
  return {
    outlines: found.map(({ outline }) => outline(Date.now(), ${tickCount})),
    handlers: ["queue", "scheduled"].filter((name) => typeof handler?.[name] === "function"),
    classes: Object.fromEntries(classes),
  };
}

const thrown = (error) => ({ thrown: { message: String(error?.message ?? error), stack: String(error?.stack) } });

export default { fetch: async () => Response.json(await probe().catch(thrown)) };
`;
