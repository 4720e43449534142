// No reschedule passes its bound, and a bound is not reported before it is reached.
import type { FinalRun } from "../ending.ts";
import type { World } from "../world.ts";

export function checkReschedules(world: World, runs: FinalRun[]): void {
  const records = world.platform.history.read("reschedule").toSorted((a, b) => a.token - b.token);
  for (const run of runs) {
    const ofRun = records.filter(({ dagId, runSeq }) => dagId === run.dag.id && runSeq === run.runSeq);
    const tries = world.platform.history
      .read("try")
      .filter(({ dagId, runSeq }) => dagId === run.dag.id && runSeq === run.runSeq);
    for (const { key, task, taskId, mapIndex, tryNumber, rescheduleCount, retryReason, state } of run.instances) {
      const violate = (text: string) => world.violate("reschedule-bounds", `${key} ${text}`);
      const views = ofRun
        .filter((each) => each.taskId === taskId && each.mapIndex === mapIndex)
        .map(({ view }) => view);
      const byTry = Map.groupBy(
        views.filter(({ source }) => source === "policy"),
        (view) => view.tryNumber,
      );
      const { max = Infinity, timeout = Infinity } = task.reschedule ?? { max: 0 };
      for (const [number, ofTry] of byTry) {
        const endMs = Date.parse(ofTry[0]!.rescheduledAt) + timeout * 1000;
        if (ofTry.length > max) violate(`was rescheduled ${ofTry.length} times in try ${number}, past ${max}.`);
        if (ofTry.some(({ count }, index) => count !== index + 1)) violate(`miscounts reschedules in try ${number}.`);
        if (ofTry.some(({ wakeAt }) => Date.parse(wakeAt!) > endMs)) violate("was to wake past its rescheduleTimeout.");
      }
      if (!run.untouched) continue;
      const recorded = byTry.get(tryNumber)?.length ?? 0;
      // An instance that ends between two tries has handed its count to the record of the last one.
      const replaced = tries.find(
        (each) => each.taskId === taskId && each.mapIndex === mapIndex && each.view.tryNumber === tryNumber,
      );
      const counted = replaced?.view.rescheduleCount ?? rescheduleCount;
      if (recorded !== counted) violate(`counts ${counted} reschedules and has ${recorded} records.`);
      const endedByBound = state === "failed" && retryReason?.includes("(maxReschedules=");
      if (endedByBound && tryNumber === 1 && recorded !== max) violate(`gave up after ${recorded} of ${max}.`);
      const pokes = views.filter(({ source }) => source === "sensor");
      const sensorEndMs = Date.parse(pokes[0]?.rescheduledAt ?? "") + task.wait * 1000;
      if (pokes.some(({ wakeAt }) => Date.parse(wakeAt!) > sensorEndMs)) violate("was to poke past its timeout.");
    }
  }
}
