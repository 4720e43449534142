import { Link, useRouter } from "@tanstack/react-router";
import type { ComponentProps, ReactNode } from "react";
import { mountPath } from "../data/api.ts";
import type { CircuitAddress } from "../data/queries.ts";

interface RunAddress {
  dagId: string;
  runId: string;
  taskId?: string;
  mapIndex?: number;
}

function runHref({ dagId, runId, taskId, mapIndex = -1 }: RunAddress): string {
  const segments = ["dags", dagId, "runs", runId, ...(taskId === undefined ? [] : ["tasks", taskId])];
  const path = segments.map((segment) => encodeURIComponent(segment).replaceAll("%3A", ":")).join("/");
  return `${mountPath}${path}${mapIndex < 0 ? "" : `?item=${mapIndex}`}`;
}

type Anchor = Omit<ComponentProps<"a">, "href" | "onClick">;

/** To a run or one of its tasks. Unlike the router's Link it is cheap enough for a grid of thousands. */
export function RunLink({
  to,
  keepScroll = false,
  ...anchor
}: { to: RunAddress; keepScroll?: boolean } & Anchor): ReactNode {
  const router = useRouter();
  const href = runHref(to);
  return (
    <a
      {...anchor}
      href={href}
      onClick={(event) => {
        if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
        event.preventDefault();
        void router.navigate({ href, resetScroll: !keepScroll });
      }}
    />
  );
}

export function DagLink({ dagId }: { dagId: string }): ReactNode {
  return (
    <Link to="/dags/$dagId" params={{ dagId }} activeOptions={{ exact: true }}>
      {dagId}
    </Link>
  );
}

export function CircuitLink({
  to: { key, ...params },
  className,
  children,
}: {
  to: CircuitAddress;
  className?: string;
  children: ReactNode;
}): ReactNode {
  return (
    <Link to="/circuits/$dagId/$taskId" params={params} search={{ key }} className={className}>
      {children}
    </Link>
  );
}
