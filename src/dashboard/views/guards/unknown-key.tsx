import { useQuery } from "@tanstack/react-query";
import type { Circuit } from "bide/client";
import type { ReactNode } from "react";
import { allPages } from "../../data/all-pages.ts";
import { api, SLOW_POLL_MS } from "../../data/api.ts";
import { circuitAddress } from "../../data/queries.ts";
import { Notice } from "../../ui/feedback.tsx";

/** The API answers for any key of a split circuit, so a mistyped one looks like a healthy circuit. */
export function UnknownKey({ circuit }: { circuit: Circuit }): ReactNode {
  const { dagId, taskId, key } = circuitAddress(circuit);
  const isBlank = key !== undefined && circuit.state === "closed" && circuit.failureCount === 0;
  const listed = useQuery({
    queryKey: ["circuits with key", dagId, key],
    queryFn: () => allPages((cursor) => api.listCircuits({ dagId, search: key, cursor })),
    enabled: isBlank,
    refetchInterval: SLOW_POLL_MS,
  }).data?.items;
  if (!isBlank || !listed || listed.some((other) => other.key === key)) return null;
  return (
    <Notice tone="warn">
      <strong>No circuit has had this key.</strong> A key of {taskId} is recorded when it first fails or is opened, so
      check its spelling.
    </Notice>
  );
}
