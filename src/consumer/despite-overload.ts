// An overloaded object must not be called again at once, but results that are dropped come back to it as more work.
import type { ExchangeReply, ExchangeRequest } from "../contract/protocol.ts";
import { isOverload } from "../engine/kernel/overload.ts";
import { backoffMs, doubling } from "../engine/kernel/time/backoff.ts";
import { digest } from "../engine/kernel/values/digest.ts";
import type { Invocation } from "./invocation.ts";

/** About a minute in all, and soon fewer calls than heartbeats would make. */
const BACKOFF = doubling(1_000, 8_000);
const ROUNDS = 10;

const hasSomethingToLose = ({ isWorking, reports, jobResults, logs }: ExchangeRequest): boolean =>
  isWorking || reports.length + jobResults.length + logs.length > 0;

/** From 0.75 to 1.25, so that the consumers which were turned away together do not come back together. */
const spreadOf = (consumerId: string): number => 0.75 + Number.parseInt(digest(consumerId).slice(0, 2), 16) / 512;

/** Repeats an exchange that was refused as overloaded. It then only hands in, and asks for no more work. */
export async function despiteOverload(
  invocation: Invocation,
  request: ExchangeRequest,
  send: () => Promise<ExchangeReply>,
): Promise<ExchangeReply> {
  for (let round = 0; ; round++) {
    try {
      return await send();
    } catch (error) {
      if (round === ROUNDS || !isOverload(error) || !hasSomethingToLose(request)) throw error;
      request.want = 0;
      request.canWait = false;
      await invocation.sleep(Math.round(backoffMs(BACKOFF, round) * spreadOf(request.consumerId)));
    }
  }
}
