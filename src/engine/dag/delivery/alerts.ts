// An alert is stored once for each channel, by the channel's place in the list. A deploy can change that list.
import type { Alert, AlertKind } from "../../../contract/alert.ts";
import type { Job } from "../../../contract/protocol.ts";
import { iso } from "../../kernel/values/text.ts";
import type { Dag } from "../dag.ts";

type AlertJob = Extract<Job, { type: "alert" }>;

function addressTo({ settings }: Dag, alert: Alert, channel: number): AlertJob {
  const marks = settings.alertChannels;
  return { type: "alert", alert, channel, mark: marks[channel], channels: marks.length };
}

export function sendAlert(dag: Dag, alert: Alert): void {
  for (const channel of dag.settings.alertChannels.keys()) dag.jobs.add(addressTo(dag, alert, channel));
}

export function raise(dag: Dag, kind: AlertKind, message: string, runId?: string): void {
  if (dag.settings.alertChannels.length === 0) return;
  sendAlert(dag, { id: `${dag.id}/${dag.nextId()}`, kind, message, at: iso(dag.now), dagId: dag.id, runId });
}

const lookAlikes = ({ settings }: Dag, { mark }: AlertJob): number[] =>
  settings.alertChannels.flatMap((other, channel) => (other === mark ? [channel] : []));

/** If its channel has moved, the alert for it. If that cannot be found, one for each: twice is better than never. */
export function readdress(dag: Dag, job: AlertJob): AlertJob[] | undefined {
  const marks = dag.settings.alertChannels;
  if (marks.length === 0 || (marks[job.channel] === job.mark && marks.length === job.channels)) return undefined;
  const alike = lookAlikes(dag, job);
  return (alike.length > 0 ? alike : [...marks.keys()]).map((channel) => addressTo(dag, job.alert, channel));
}

/** Channels with the same code cannot be told apart, so a deploy may have swapped them while the alert waited. */
export const copiesForLookAlikes = (dag: Dag, job: AlertJob): AlertJob[] =>
  lookAlikes(dag, job).flatMap((channel) => (channel === job.channel ? [] : [addressTo(dag, job.alert, channel)]));
