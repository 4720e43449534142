import type { UrlParts } from "../../contract/protocol.ts";
import type { Guards } from "../guards.ts";
import type { Invocation } from "../invocation.ts";
import type { TaskLog } from "./task-log.ts";

/** What the executions and jobs of one consumer share. */
export interface Workplace {
  invocation: Invocation;
  dagId: string;
  guards: Guards;
  unsentLogs: Set<TaskLog>;
  /** As the last reply with work had them. */
  urls?: UrlParts;
}
