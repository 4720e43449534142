import { closest, distance } from "fastest-levenshtein";

const MOST_LISTED = 30;

/** A sentence that offers the nearest of the known names, or lists them if none is near. */
export function suggest(name: string, known: readonly string[]): string {
  if (known.length === 0) return "There are none.";
  const typed = name.slice(0, 100).toLowerCase();
  const lowered = known.map((candidate) => candidate.toLowerCase());
  const nearest = closest(typed, lowered);
  if (distance(typed, nearest) <= Math.max(2, typed.length / 3))
    return `Did you mean "${known[lowered.indexOf(nearest)]}"?`;
  return `Choose from ${known.slice(0, MOST_LISTED).join(", ")}${known.length > MOST_LISTED ? ", …" : "."}`;
}
