import { distinctParts, NEVER, type Store } from "../../kernel/storage/store.ts";
import { channels } from "../model/channels.ts";
import type { Instance, InstancePage, Run } from "../model/run.ts";
import { channelOf, type Status } from "../model/status.ts";
import { keys, pageInKey, place } from "../storage/keys.ts";

const entryOf = (channel: string, { run, number }: InstancePage): string =>
  keys.channel(channel) + place(run.header.seq, number);

const channelsIn = ({ instances }: InstancePage): Set<string> =>
  new Set(instances.flatMap(({ status }) => channelOf(status) ?? []));

/** Keeps the stored channels true: each has one entry for every page with an instance on it. */
export class ChannelLists {
  readonly #store: Store;
  /** Saves most commits a look at storage. Those of circuits and pools are left out, since there can be many. */
  readonly #knownEmpty = new Set<string>();

  constructor(store: Store) {
    this.#store = store;
  }

  /** To be called once the instance has its new status. */
  noteMove(instance: Instance, before: Status): void {
    const [from, to] = [channelOf(before), channelOf(instance.status)];
    if (from === to) return;
    const { page } = instance;
    const hasOthers = (channel: string): boolean =>
      page.instances.some((other) => other !== instance && channelOf(other.status) === channel);
    if (from !== undefined && !hasOthers(from)) this.#store.delete(entryOf(from, page));
    if (to !== undefined && !hasOthers(to)) this.#put(to, page);
  }

  add(page: InstancePage): void {
    for (const channel of channelsIn(page)) this.#put(channel, page);
  }

  remove(page: InstancePage): void {
    for (const channel of channelsIn(page)) this.#store.delete(entryOf(channel, page));
  }

  lists(page: InstancePage): boolean {
    return [...channelsIn(page)].every((channel) => this.#store.get(entryOf(channel, page)) !== undefined);
  }

  /** The first entry, or the first of a run after the one with the number `afterSeq`. */
  first(channel: string, afterSeq?: number): { runId: string; page: number } | undefined {
    if (this.#knownEmpty.has(channel)) return undefined;
    const prefix = keys.channel(channel);
    const startAfter = afterSeq === undefined ? undefined : `${prefix}${place(afterSeq)}/~`;
    const [entry] = this.#store.list({ prefix, startAfter, limit: 1 });
    if (!entry && afterSeq === undefined && !channel.startsWith(channels.guard(""))) this.#knownEmpty.add(channel);
    return entry && { runId: entry[1], page: pageInKey(entry[0]) };
  }

  pagesOf(run: Run, channel: string): number[] {
    const entries = this.#store.list({ prefix: keys.channel(channel) + place(run.header.seq), limit: NEVER });
    return entries.map(([key]) => pageInKey(key));
  }

  /** The channels whose names start so. */
  named(start: string): string[] {
    const prefix = keys.channel(start).slice(0, -1);
    return distinctParts(this.#store, prefix).map((rest) => start + decodeURIComponent(rest));
  }

  #put(channel: string, page: InstancePage): void {
    this.#knownEmpty.delete(channel);
    this.#store.put(entryOf(channel, page), page.run.header.runId);
  }
}
