import type { Check } from "../../contract/routes/system.ts";

export type Finding = Omit<Check, "name">;

export const READ_LOG = "Read the Worker's log with `wrangler tail`.";

export const ok = (detail: string): Finding => ({ status: "ok", detail, mend: null });
export const warning = (detail: string, mend: string): Finding => ({ status: "warning", detail, mend });
export const failed = (detail: string, mend: string): Finding => ({ status: "failed", detail, mend });
