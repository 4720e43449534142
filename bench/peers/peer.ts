import type { Shape } from "./shapes.ts";

export const peerNames = ["bide", "workflows", "restate", "dbos"] as const;
export type PeerName = (typeof peerNames)[number];

/** An engine that is serving on a new database. */
export interface Peer {
  title: string;
  trigger(shape: Shape, id: string): Promise<unknown>;
  /** Resolves, once the run has finished, to the number of tasks that ran. */
  wait(shape: Shape, id: string): Promise<number>;
  /** Starts all the runs in one request. With `wait`, it resolves once they have finished. */
  triggerBatch?(shape: Shape, ids: string[], wait: boolean): Promise<number[]>;
  /** Resolves once history, where it is kept apart, shows these runs as finished. */
  historyHas?(ids: string[]): Promise<void>;
}

/** `cleanup` collects what stops the servers, also when a later one fails to start. */
export type StartPeer = (folder: string, cleanup: (() => Promise<void>)[]) => Promise<Peer>;
