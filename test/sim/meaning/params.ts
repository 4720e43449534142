// Params whose defaults differ whenever they are filled in, and the check that a run has one value of each.
import { z } from "zod";
import type { MeaningWorld } from "./world.ts";

export type Params = Record<string, unknown>;

/** From the second version on, there is one more param. */
export function paramsSchema({ random, clock }: MeaningWorld, version: number): z.ZodType {
  const token = () => z.number().default(() => random.int(0, 1e9));
  return z.object({
    batch: z.string().default("none"),
    nonce: token(),
    askedAtMs: z.number().default(() => clock.nowMs),
    rate: z.number().default(version),
    ...(version > 0 && { added: token() }),
  });
}

interface Sighting {
  id: string;
  version: number;
  params: Params;
}

/** Every execution of a run saw what the run's view shows. */
export function checkParams(world: MeaningWorld, shown: Params, sightings: Sighting[]): void {
  for (const [index, { id, version, params }] of sightings.entries()) {
    for (const name of ["batch", "nonce", "askedAtMs", "rate", ...(version > 0 ? ["added"] : [])]) {
      if (params[name] !== undefined && params[name] === shown[name]) continue;
      const [seen, inView] = [params[name], shown[name]].map((value) => JSON.stringify(value));
      return world.violate("params", `${id} saw ${seen} as ${name}, and its run shows ${inView}.`);
    }
    if (index === 0) continue;
    world.judge("defaultSeenAgain");
    if (version !== shown.rate) world.judge("defaultKeptThroughDeploy");
    if (version > 0 && shown.rate === 0 && sightings[index - 1]!.version > 0) world.judge("defaultAddedByDeploy");
  }
}
