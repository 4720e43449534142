import type { AssetUpdate } from "../../../contract/protocol.ts";
import type { ObjectState } from "../../kernel/storage/object-state.ts";

export interface PendingUpdates {
  updates: AssetUpdate[];
  firstAt: number;
  lastAt: number;
}

interface Stored {
  assets: PendingUpdates | undefined;
  assetRunId: string | undefined;
}

/** Other DAGs' updates are kept until a run takes them, so a burst merges and none is lost. */
export class AssetUpdates {
  readonly #state: ObjectState;
  readonly #stored: Stored;

  constructor(state: ObjectState) {
    this.#state = state;
    this.#stored = state.meta.part<Stored>({ assets: undefined, assetRunId: undefined });
  }

  get pending(): Readonly<PendingUpdates> | undefined {
    return this.#stored.assets;
  }

  get lastRunId(): string | undefined {
    return this.#stored.assetRunId;
  }

  add(update: AssetUpdate): void {
    const { now } = this.#state;
    const pending = (this.#stored.assets ??= { updates: [], firstAt: now, lastAt: now });
    const earlier = pending.updates.find(({ asset }) => asset === update.asset);
    if (!earlier) pending.updates.push(update);
    else Object.assign(earlier, update.at >= earlier.at ? update : {}, { count: earlier.count + update.count });
    pending.lastAt = now;
  }

  giveTo(runId: string): void {
    this.#stored.assets = undefined;
    this.#stored.assetRunId = runId;
  }
}
