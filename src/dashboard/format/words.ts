export const formatCount = (count: number): string => count.toLocaleString();

export const plural = (count: number, noun: string): string => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

export const instanceName = ({ taskId, mapIndex }: { taskId: string; mapIndex: number }): string =>
  mapIndex < 0 ? taskId : `${taskId}[${mapIndex}]`;

export const listOf = (names: string[]): string => new Intl.ListFormat("en-GB").format(names);

export const FRESH_KEYS = "New idempotency keys and no stored steps, so the work is done again";

export const percent = (part: number, whole: number): string =>
  `${whole > 0 ? Math.min(100, (100 * part) / whole) : 0}%`;
