// Picks the index for a filter. SQLite has no statistics here, and the best one depends on the values, so this counts.
import { sql, type SQL } from "drizzle-orm";
import { isoTime } from "../conditions.ts";
import type { Key } from "../keyset.ts";
import { matches, type RunFilter } from "./filter.ts";
import { entries, merged, sampled, sorted, type Span } from "./reads.ts";
import { allRuns, narrowSources, searchRanges, type Source } from "./sources.ts";

/** An index with fewer entries than this is simply read. */
const FEW = 1_000;
/** Counting stops here, where it begins to take as long as a poor choice. */
const MANY = 50_000;
/** A filter that fewer than one run in this many meet is quicker to read from its own index. */
const RARE = 20;

interface Reader<Row> {
  count(entries: SQL): Promise<number>;
  /** The runs with these keys, newest first. */
  read(keys: SQL): Promise<Row[]>;
}

interface Plan {
  /** The most that it reads. */
  entries: SQL;
  keys: SQL;
}

function spanOf({ dagId, fromMs, toMs }: RunFilter, cursor?: Key): Span {
  const latest = isoTime(toMs ?? Infinity);
  // "~" is after every DAG's id.
  const after = cursor && String(cursor[0]) <= latest ? cursor : [latest, "~", 0];
  return { dagId, after, earliest: fromMs === undefined ? "" : isoTime(fromMs) };
}

/** The first `length` runs after the cursor's position, newest logical date first. */
export async function findRuns<Row>(
  filter: RunFilter,
  cursor: Key | undefined,
  length: number,
  reader: Reader<Row>,
): Promise<Row[]> {
  const { search } = filter;
  const span = spanOf(filter, cursor);
  const walk = (source: Source): Plan => ({
    entries: entries(source, span),
    keys: merged(source, span, matches(source.rest), length),
  });
  const narrow = narrowSources(filter);
  const [first = allRuns(filter)] = narrow;
  const rest = matches(first.rest);
  if (!rest) return reader.read(walk(first).keys);

  // Of two that count the same, the earlier is taken.
  const plans = narrow.map(walk);
  if (search) {
    const ranges = searchRanges(search);
    // These ranges are read whole, whatever the dates.
    const whole = ranges.map((each) => entries(each, spanOf({ dagId: filter.dagId })));
    plans.push({
      entries: sql.join(whole, sql` union all `),
      keys: sorted(ranges, span, matches({ ...filter, search: undefined }), length),
    });
  }
  if (narrow.length === 0) plans.push(walk(first));

  /** Each plan is counted only as far as the best before it. */
  async function smallest(limit: number): Promise<Plan | undefined> {
    if (plans.length === 1) return undefined;
    let best: Plan | undefined;
    for (const plan of plans) {
      const size = await reader.count(sql`${plan.entries} limit ${limit}`);
      if (size < limit) [best, limit] = [plan, size];
      if (size <= length) break;
    }
    return best;
  }

  const small = await smallest(FEW);
  if (small) return reader.read(small.keys);
  // Every part matches many runs, so the newest runs will mostly fill the page.
  const newest = await reader.read(sampled(first, span, rest, length, Math.max(FEW, RARE * length)));
  if (newest.length === length) return newest;
  return reader.read(((await smallest(MANY)) ?? plans[0] ?? walk(first)).keys);
}
