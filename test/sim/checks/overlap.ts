export interface Span {
  startMs: number;
  endMs: number;
}

/** The largest set of spans that share a moment. A span that ends as another starts does not overlap it. */
export function mostAtOnce<Item extends Span>(spans: Item[]): Item[] {
  let most: Item[] = [];
  for (const { startMs } of spans) {
    const open = spans.filter((span) => span.startMs <= startMs && span.endMs > startMs);
    if (open.length > most.length) most = open;
  }
  return most;
}
