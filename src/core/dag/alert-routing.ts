// An alert is stored once for each channel, by the channel's place in the list. A deploy can change that list.
import type { Job } from "../../contract/protocol.ts";
import type { DagState } from "./state.ts";

type AlertJob = Extract<Job, { type: "alert" }>;

export const addressTo = (state: DagState, { alert }: Pick<AlertJob, "alert">, channel: number): AlertJob => {
  const marks = state.settings.alertChannels;
  return { type: "alert", alert, channel, mark: marks[channel], channels: marks.length };
};

const lookAlikes = (state: DagState, { mark }: AlertJob): number[] =>
  state.settings.alertChannels.flatMap((other, channel) => (other === mark ? [channel] : []));

/** If its channel has moved, the alert for it. If that cannot be found, one for each: twice is better than never. */
export function readdress(state: DagState, job: AlertJob): AlertJob[] | undefined {
  const marks = state.settings.alertChannels;
  if (marks.length === 0 || (marks[job.channel] === job.mark && marks.length === job.channels)) return undefined;
  const alike = lookAlikes(state, job);
  return (alike.length > 0 ? alike : [...marks.keys()]).map((channel) => addressTo(state, job, channel));
}

/** Channels with the same code cannot be told apart, so a deploy may have swapped them while the alert waited. */
export const copiesForLookAlikes = (state: DagState, job: AlertJob): AlertJob[] =>
  lookAlikes(state, job).flatMap((channel) => (channel === job.channel ? [] : [addressTo(state, job, channel)]));
