const RETRIES = 6;
const FIRST_RETRY_MS = 2_000;

/** When Cloudflare tries a failed alarm again. After six retries the alarm is gone. */
export const alarmRetryMs = (retriesSoFar: number): number | undefined =>
  retriesSoFar < RETRIES ? FIRST_RETRY_MS * 2 ** retriesSoFar : undefined;
