// The jobs that an instance's outcome sets off.
import type { TaskCallback } from "../../../contract/spec.ts";
import { digestJson } from "../../kernel/values/digest.ts";
import { iso } from "../../kernel/values/text.ts";
import type { Dag } from "../dag.ts";
import { describeLease, describeLeasedRun } from "../delivery/lease.ts";
import type { Instance } from "../model/run.ts";

export function addCallback(dag: Dag, instance: Instance, name: TaskCallback): void {
  const { spec, run, tries } = instance;
  // A mapped task's callbacks fire for each of its items.
  if (!spec?.callbacks.includes(name) || instance.items) return;
  const { params, seq } = run.header;
  const lease = describeLease(instance, dag.nextId(), describeLeasedRun(run.header, params ?? ""), []);
  lease.tryNumber = tries.count;
  if (instance.isItem) lease.itemKey ??= digestJson(dag.values.readItem(instance));
  const reason = instance.ended?.note ?? tries.retryReason;
  // Parsed, since as text inside the job's JSON it could double in size and outgrow a row.
  const json = dag.values.readOutput(instance);
  const output: unknown = json === undefined ? undefined : JSON.parse(json);
  dag.jobs.add(
    { type: "taskCallback", name, lease, error: tries.error, reason, output },
    { lane: spec.queue, paramsOf: params === undefined ? seq : undefined },
  );
}

export function announceUpdates(dag: Dag, { spec, run }: Instance): void {
  for (const asset of spec?.updates ?? []) {
    const update = { asset, count: 1, at: iso(dag.now), dagId: dag.id, runId: run.header.runId };
    for (const reader of dag.settings.assetReaders.get(asset) ?? []) {
      dag.jobs.add({ type: "asset", reader, id: `${dag.id}/${dag.nextId()}`, update });
    }
  }
}
