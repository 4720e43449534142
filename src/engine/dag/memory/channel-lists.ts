import type { ObjectState } from "../../kernel/storage/object-state.ts";
import { distinctParts, NEVER } from "../../kernel/storage/store.ts";
import { rankOf, RING, Turns, type Member } from "../../kernel/turns.ts";
import { channels, isContested } from "../model/channels.ts";
import type { Instance, InstancePage, Run } from "../model/run.ts";
import { channelOf, type Status } from "../model/status.ts";
import { keys, pageInKey, place } from "../storage/keys.ts";

function memberOf(channel: string, { run: { header }, number }: InstancePage): Member {
  const order = place(header.seq, number);
  return isContested(channel)
    ? { key: header.key, rank: rankOf(header.priority), order }
    : { key: undefined, rank: "", order };
}

const channelsIn = ({ instances }: InstancePage): Set<string> =>
  new Set(instances.flatMap(({ status }) => channelOf(status) ?? []));

/** Keeps the stored channels true: each has one entry for every page with an instance on it. */
export class ChannelLists {
  readonly #state: ObjectState;
  /** Saves most commits a look at storage. Those of circuits and pools are left out, since there can be many. */
  readonly #knownEmpty = new Set<string>();

  constructor(state: ObjectState) {
    this.#state = state;
  }

  /** To be called once the instance has its new status. */
  noteMove(instance: Instance, before: Status): void {
    const [from, to] = [channelOf(before), channelOf(instance.status)];
    if (from === to) return;
    const { page, run, ended } = instance;
    const hasOthers = (channel: string): boolean =>
      page.instances.some((other) => other !== instance && channelOf(other.status) === channel);
    if (from !== undefined && !hasOthers(from)) this.#line(from).remove(memberOf(from, page));
    else if (from !== undefined && isContested(from) && !ended) this.#line(from).passTurn(run.header.key);
    if (to !== undefined && !hasOthers(to)) this.#put(to, page);
  }

  add(page: InstancePage): void {
    for (const channel of channelsIn(page)) this.#put(channel, page);
  }

  remove(page: InstancePage): void {
    for (const channel of channelsIn(page)) this.#line(channel).remove(memberOf(channel, page));
  }

  lists(page: InstancePage): boolean {
    return [...channelsIn(page)].every((channel) => this.#line(channel).has(memberOf(channel, page)));
  }

  /** The first entry. On a channel that is not contested, `afterSeq` gives the first of a later run. */
  first(channel: string, afterSeq?: number): { runId: string; page: number } | undefined {
    if (this.#knownEmpty.has(channel)) return undefined;
    const line = this.#line(channel);
    const entry = isContested(channel)
      ? line.first()
      : line.unkeyed(1, afterSeq === undefined ? undefined : `${place(afterSeq)}/~`)[0];
    if (!entry && afterSeq === undefined && !channel.startsWith(channels.guard(""))) this.#knownEmpty.add(channel);
    return entry && { runId: entry.value, page: pageInKey(entry.name) };
  }

  /** On a channel that is not contested. */
  pagesOf(run: Run, channel: string): number[] {
    const entries = this.#state.store.list({ prefix: keys.channel(channel) + place(run.header.seq), limit: NEVER });
    return entries.map(([key]) => pageInKey(key));
  }

  /** The channels whose names start so. */
  named(start: string): string[] {
    const prefix = keys.channel(start).slice(0, -1);
    const rests = [prefix, RING + prefix].flatMap((each) => distinctParts(this.#state.store, each));
    return [...new Set(rests)].map((rest) => start + decodeURIComponent(rest));
  }

  #line(channel: string): Turns {
    return new Turns(this.#state.store, keys.channel(channel), { serial: () => this.#state.nextId() });
  }

  #put(channel: string, page: InstancePage): void {
    this.#knownEmpty.delete(channel);
    this.#line(channel).add(memberOf(channel, page), page.run.header.runId);
  }
}
