import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import { paced } from "../data/api.ts";

/** A dry run costs more than a read. */
const PREVIEW_POLL_MS = 2000;

/** What an action would do. An answer is never kept for other options, or for a later dialog. */
export const usePreview = <Data>(options: unknown[], read: () => Promise<Data>, enabled = true): UseQueryResult<Data> =>
  useQuery({
    queryKey: ["preview", ...options],
    queryFn: read,
    enabled,
    gcTime: 0,
    refetchInterval: paced(PREVIEW_POLL_MS),
  });
