import type { Decision } from "../../contract/decision.ts";
import type { PolicyContext, SetTimer } from "../definition.ts";

/** One that is tentative stands only if no later rule in the list decides. */
export type Opinion = Decision & { isTentative?: true };

export type Decide = (context: PolicyContext, setTimer: SetTimer) => Opinion | Promise<Opinion>;

/** A checked policy, such as `httpPolicy()` returns. */
export class ReadyPolicy {
  readonly decide: Decide;
  /** Every decision that it can give, at its longest delay. Null when only a user's function knows. */
  readonly decisions: readonly Decision[] | null;

  constructor(decide: Decide, decisions: readonly Decision[] | null) {
    this.decide = decide;
    this.decisions = decisions;
  }
}

export const decisionsOf = (policies: readonly ReadyPolicy[]): Decision[] | null =>
  policies.every((policy) => policy.decisions) ? policies.flatMap((policy) => policy.decisions ?? []) : null;
