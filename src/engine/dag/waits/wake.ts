// A TaskObject's word that a reschedule has ended, or that a slot or a turn is free.
import type { DagCommands, InputOf } from "../../../contract/commands.ts";
import type { InstanceAddress } from "../../../contract/protocol.ts";
import { poolObjectName } from "../../kernel/names.ts";
import type { Dag } from "../dag.ts";
import { channels } from "../model/channels.ts";
import type { Instance } from "../model/run.ts";
import { enqueue, firstOn } from "../tasks/move.ts";
import { waits } from "./table.ts";

export const waitsForGuard = ({ wait }: Instance): boolean =>
  wait !== undefined && waits[wait.kind].isWokenByGuard === true;

const find = ({ runs }: Dag, { runId, taskId, mapIndex }: InstanceAddress): Instance | undefined =>
  runs.find(runId)?.find(taskId, mapIndex);

/** A TaskObject may hold a place, a slot or a probe's turn under a token that is over. */
export function releaseIfUnwanted(dag: Dag, name: string, address: InstanceAddress): void {
  const { guards, lease } = find(dag, address) ?? {};
  if (guards?.token === address.token || lease?.token === address.token) return;
  if (guards?.circuit !== name && guards?.pool !== name) dag.notices.add(name, address);
}

/** A pool's choice has meanwhile been handed another slot, so the pool has one left for whoever is next. */
function passOn(dag: Dag, name: string, { spec, wait }: Instance): void {
  const pool = dag.usedPools.find(([poolName]) => poolName === spec?.pool);
  if (wait || !pool || pool[1].rateLimit || poolObjectName(pool[0]) !== name) return;
  const next = firstOn(dag, channels.guard(name));
  if (next) enqueue(dag, next);
}

/** A wake-up is for work that was admitted, so it is taken however full the object is. */
export function wake(dag: Dag, { name, instances }: InputOf<DagCommands["wake"]>): number {
  for (const [taken, address] of instances.entries()) {
    if (taken > 0 && !dag.commit.mayTakeMore()) return taken;
    const instance = find(dag, address);
    if (instance?.lease?.token === address.token) {
      dag.runs.edit(instance);
      instance.lease.woken = true;
    } else if (instance?.guards?.token === address.token && waitsForGuard(instance)) enqueue(dag, instance);
    else {
      releaseIfUnwanted(dag, name, address);
      if (instance) passOn(dag, name, instance);
    }
  }
  return instances.length;
}
