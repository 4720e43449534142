import { keepPreviousData, useQuery, type UseQueryResult } from "@tanstack/react-query";
import type { RunSummary } from "bide/client";
import { api } from "./api.ts";

const SHOWN = 6;
/** So that a word costs one search, and not one for each letter. */
const PAUSE_MS = 120;

export interface Found {
  text: string;
  dags: string[];
  moreDags: number;
  keys: string[];
  hasLabel: boolean;
  runs: RunSummary[];
  hasMoreRuns: boolean;
}

async function find(text: string): Promise<Found> {
  const [dags, runs, labelled] = await Promise.all([
    api.listDags({ search: text, limit: SHOWN }),
    api.listRuns({ search: text, limit: SHOWN }),
    text.indexOf(":") > 0 ? api.listRuns({ label: text, limit: SHOWN }) : undefined,
  ]);
  const exactFirst = (a: string, b: string): number => Number(b === text) - Number(a === text);
  const keys = runs.items.flatMap(({ key }) => (key?.toLowerCase().startsWith(text.toLowerCase()) ? key : []));
  const byId = new Map([...runs.items, ...(labelled?.items ?? [])].map((run) => [`${run.dagId}/${run.runId}`, run]));
  return {
    text,
    dags: dags.items.map(({ dagId }) => dagId).sort(exactFirst),
    moreDags: dags.total - dags.items.length,
    keys: [...new Set(keys)].sort(exactFirst),
    hasLabel: Boolean(labelled?.items.length),
    runs: [...byId.values()].sort((a, b) => exactFirst(a.runId, b.runId)),
    hasMoreRuns: runs.nextCursor !== null,
  };
}

/** Read once for each text, so that no result moves while someone chooses. */
export const useFound = (text: string): UseQueryResult<Found> =>
  useQuery({
    queryKey: ["found", text],
    async queryFn({ signal }) {
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
      signal.throwIfAborted();
      return find(text);
    },
    enabled: text !== "",
    placeholderData: keepPreviousData,
    refetchInterval: false,
    refetchOnWindowFocus: false,
    gcTime: 0,
  });
