/** At most `most` of the names. From a longer list, a stretch that starts anywhere, so that in time each has a turn. */
function sampleOf(names: string[], most: number): string[] {
  if (names.length <= most) return names;
  const start = Math.floor(Math.random() * names.length);
  return [...names.slice(start), ...names.slice(0, start)].slice(0, most);
}

/**
 * The DAGs to ask about their history. D1 cannot say which are stuck, since it may have heard nothing of them, so any
 * may be asked. Half the places are kept for those that it has down as busy, where a stop shows first.
 */
export function dagsToAsk(all: string[], busy: string[], most: number): string[] {
  return [...new Set([...sampleOf([...new Set(busy)], most / 2), ...sampleOf(all, most)])].slice(0, most);
}
