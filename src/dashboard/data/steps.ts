// A task can have 25,000 steps. The panel and the timeline show the same page of them, which has no results.
import type { Page, Run, Step, TaskInstanceRef } from "bide/client";
import { limits } from "../../contract/limits.ts";
import { api } from "./api.ts";

const STEPS_SHOWN = 25;

export interface StepsAddress extends TaskInstanceRef, Pick<Run, "dagId" | "runId"> {}

export const readSteps = (
  { dagId, runId, taskId, mapIndex }: StepsAddress,
  cursor: string | undefined,
  { limit = STEPS_SHOWN, outputs = false } = {},
): Promise<Page<Step>> => api.listSteps(dagId, runId, taskId, { mapIndex, cursor, limit, outputs });

async function cursorsAfter(address: StepsAddress, from: string | undefined, limit: number): Promise<string[]> {
  const cursors: string[] = [];
  for (;;) {
    const { nextCursor } = await readSteps(address, cursors.at(-1) ?? from, { limit });
    if (nextCursor === null) return cursors;
    cursors.push(nextCursor);
  }
}

/** The cursors of the last pages. The API lists from the first step only, so this gets there in the longest strides. */
export async function lastPagesOfSteps(address: StepsAddress): Promise<string[]> {
  const near = (await cursorsAfter(address, undefined, limits.pageSize)).at(-1);
  return [...(near === undefined ? [] : [near]), ...(await cursorsAfter(address, near, STEPS_SHOWN))];
}

/** `place` is the step's on the page at `cursor`. With results, a page may be cut short by their size. */
export async function readStepOutput(address: StepsAddress, cursor: string | undefined, place: number): Promise<Step> {
  const { items, nextCursor } = await readSteps(address, cursor, { limit: place + 1, outputs: true });
  if (items[place]) return items[place];
  if (nextCursor === null) throw new Error("This step is no longer stored.");
  return readStepOutput(address, nextCursor, place - items.length);
}
