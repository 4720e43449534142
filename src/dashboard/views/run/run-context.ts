import type { Run } from "bide/client";
import { createContext, useContext } from "react";

export const RunContext = createContext<Run | null>(null);

/** For the task panel, which is drawn only once its run has loaded. */
export const usePageRun = (): Run => useContext(RunContext)!;
