// Reading what format 1 stored. A run is upgraded in memory when it is read, and stored so with its next change.
import { isRunFinished } from "../../contract/states.ts";
import { pageOf, type Run } from "./run.ts";

export const RUN_FORMAT = 2;

export function upgradeRun(run: Run): void {
  const { header } = run;
  if (header.format === RUN_FORMAT) return;
  header.format = RUN_FORMAT;
  header.bareEventKeys = header.eventKeys && Object.keys(header.eventKeys);
  if (isRunFinished(header.state) && header.state !== "cancelled") header.failureNumber = 0;
  if (header.note?.startsWith("The run's timeout")) header.timedOut = true;
  run.unsavedPages.add(0);
  for (const instance of run.instances()) {
    run.unsavedPages.add(pageOf(instance));
    if (instance.storedItems) instance.keysByPlace = true;
    if (instance.outputBytes !== undefined) instance.outputRow = `${instance.task}/${instance.mapIndex}`;
    // A mapped task that was marked went on giving its items' outputs.
    if (instance.note?.startsWith(`Marked ${instance.state} by `) && instance.items === undefined)
      instance.marked = true;
  }
}
