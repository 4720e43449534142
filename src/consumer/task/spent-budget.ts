import { formatThrown } from "../../engine/kernel/values/thrown.ts";

/** Cloudflare's words for an invocation that has made all the subrequests, or all the D1 queries, that it may. */
const SPENT = /Too many (subrequests|API requests by single worker invocation)/i;

/** Also when a library has wrapped it. */
export const isSpentBudget = (thrown: unknown): boolean => SPENT.test(formatThrown(thrown));
