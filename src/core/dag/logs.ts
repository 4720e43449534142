import type { LogChunk } from "../../contract/protocol.ts";
import { leased } from "./reports.ts";
import { readHeader } from "./run-storage.ts";
import type { DagState } from "./state.ts";
import { touch } from "./transition.ts";

/** Logs are kept whatever became of the lease: what a cancelled task last said is worth having. */
export function applyLogs(state: DagState, chunk: LogChunk): void {
  const header = readHeader(state, chunk.runId);
  if (!header || header.seq > chunk.token) return;
  const { taskId, mapIndex, token, part, tryNumber, lines } = chunk;
  state.outbox.add({
    kind: "log",
    dagId: state.dagId,
    runSeq: header.seq,
    taskId,
    mapIndex,
    token,
    part,
    tryNumber,
    lines,
  });
  const instance = leased(state, chunk);
  if (!instance) return;
  instance.loggedBytes = Math.max(instance.loggedBytes ?? 0, chunk.bytes);
  touch(state, instance);
}
