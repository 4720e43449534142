import type { Dag } from "bide/client";
import { createContext, useContext } from "react";

export const DagContext = createContext<Dag | null>(null);

/** For the tabs of a DAG's page, which are drawn only once the DAG has loaded. */
export const usePageDag = (): Dag => useContext(DagContext)!;

export const hasKeys = ({ hasKey, webhook }: Dag): boolean => hasKey || Boolean(webhook?.hasKey);

export const hasTicks = ({ schedule }: Dag): boolean => schedule !== null && schedule.type !== "assets";
