import { Stage, type SeedResult } from "../stage.ts";
import type { Situation, SituationCounts } from "./situations.ts";

/** A seed whose checks count the situations that they have judged. */
export abstract class JudgedStage extends Stage {
  readonly #judged: SituationCounts = {};

  /** Plays the seed and judges it. */
  protected abstract play(): Promise<{ runs: number; executions: number }>;

  async simulate(): Promise<SeedResult> {
    const counts = await this.play().catch((error: unknown) => {
      this.violate("no-crash", error instanceof Error ? `${error.stack}` : String(error));
      return { runs: 0, executions: 0 };
    });
    return { violations: this.violations, fired: this.faults.fired, judged: this.#judged, ...counts };
  }

  judge(situation: Situation): void {
    this.#judged[situation] = (this.#judged[situation] ?? 0) + 1;
  }

  /** A refusal or a lost reply is an answer like any other: `observe` has judged it. */
  later(delayMs: number, action: () => unknown): void {
    this.clock.setTimer(delayMs, () => void Promise.resolve(action()).catch(() => {}));
  }
}
