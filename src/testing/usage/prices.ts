const OBJECT_GB = 0.128;
/** A GB is paid for as it arrives, and for the week that it is kept. */
const LOG_DOLLARS_A_GB = 0.25 + (0.1 * 7) / 30;

/** Workers Paid, past the monthly allowances. */
const dollarsAMillion = {
  workerRequests: 0.3,
  workerCpuMs: 0.02,
  objectRequests: 0.15,
  objectMs: (12.5 * OBJECT_GB) / 1000,
  objectRowsRead: 0.001,
  objectRowsWritten: 1,
  d1RowsRead: 0.001,
  d1RowsWritten: 1,
  queueOperations: 0.4,
  logBytes: LOG_DOLLARS_A_GB / 1000,
};

type Billed = keyof typeof dollarsAMillion;

/** The list price of what was counted. */
export const dollars = (counted: Partial<Record<Billed, number>>): number =>
  Object.entries(dollarsAMillion).reduce((total, [name, price]) => total + (counted[name as Billed] ?? 0) * price, 0) /
  1e6;
