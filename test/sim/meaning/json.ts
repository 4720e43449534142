const byName = ([a]: [string, unknown], [b]: [string, unknown]) => (a < b ? -1 : 1);

/** The same text for equal JSON, in any order of fields. */
export function canonical(value: unknown): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value) ?? "undefined";
  if (Array.isArray(value)) return `[${value.map(canonical).join(",")}]`;
  const fields = Object.entries(value).toSorted(byName);
  return `{${fields.map(([name, field]) => `${name}:${canonical(field)}`).join(",")}}`;
}

export const isSame = (a: unknown, b: unknown): boolean => canonical(a) === canonical(b);
