import type { Workload } from "./workloads.ts";

export const peerNames = ["bide", "workflows", "restate", "dbos"] as const;
export type PeerName = (typeof peerNames)[number];

export interface Endpoint {
  trigger(workload: Workload, id: string): Promise<unknown>;
  /** One request, held until the run has finished. It gives the number of tasks, steps or items that came out right. */
  wait(workload: Workload, id: string): Promise<number>;
}

/** An engine that is serving on a new database. */
export interface Peer extends Endpoint {
  title: string;
  /** The same server, reached through Miniflare's entry Worker. */
  front?: Endpoint;
  /** That number, where `wait` cannot tell it. It is read after the clock has stopped. */
  readTotal?(workload: Workload, id: string): Promise<number> | undefined;
  /** Starts all the runs in one request. With `wait`, it resolves once they have finished. */
  triggerBatch?(workload: Workload, ids: string[], wait: boolean): Promise<number[]>;
  /** Resolves once history, where it is kept apart, shows these runs as finished. */
  historyHas?(ids: string[]): Promise<void>;
}

/** `cleanup` collects what stops the servers, also when a later one fails to start. */
export type StartPeer = (folder: string, cleanup: (() => Promise<void>)[]) => Promise<Peer>;
