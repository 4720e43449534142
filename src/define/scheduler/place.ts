export const locationHints = [
  "wnam",
  "enam",
  "sam",
  "weur",
  "eeur",
  "apac",
  "apac-ne",
  "apac-se",
  "oc",
  "afr",
  "me",
] as const;

export const jurisdictions = ["eu", "us", "fedramp", "fedramp-high"] as const;

/** Where a deployment's Durable Objects live. */
export interface Place {
  /** The region in which new objects are made. Default: near whatever calls each one first. */
  locationHint?: (typeof locationHints)[number];
  /** The only territory in which objects run and are stored. It cannot change once anything is stored. */
  jurisdiction?: (typeof jurisdictions)[number];
}
