import type { UseQueryResult } from "@tanstack/react-query";
import type { Reschedule, Run, TaskInstance, Try } from "bide/client";
import { type ReactNode, useState } from "react";
import { allPages } from "../../data/all-pages.ts";
import { api } from "../../data/api.ts";
import { useRunDetail } from "../../data/queries.ts";
import { looks } from "../../format/states.ts";
import { formatSeconds, formatSpan, withLocalTimes } from "../../format/time.ts";
import { plural } from "../../format/words.ts";
import { Loaded } from "../../ui/feedback.tsx";
import { Meter, Pips } from "../../ui/meter.tsx";
import { Glyph } from "../../ui/state.tsx";
import { Elapsed, Time } from "../../ui/time.tsx";
import { useNow } from "../../ui/use-now.ts";

const SHOWN_AT_FIRST = 5;
const sources = { policy: "Reschedule", sensor: "Poke", circuit: "Held by the circuit" };

/** How much of its bounds a try has used. Each source of reschedules has its own, so this takes the latest one's. */
function Bounds({
  reschedules,
  endedAt,
}: {
  reschedules: Reschedule[];
  endedAt: string | null | undefined;
}): ReactNode {
  const nowMs = useNow();
  const latest = reschedules.at(-1);
  const first = reschedules.find(({ source }) => source === latest?.source);
  if (!latest || !first) return null;
  const { count, maxReschedules, timeoutAt } = latest;
  const fromMs = Date.parse(first.rescheduledAt);
  const allowedMs = timeoutAt === null ? null : Math.round((Date.parse(timeoutAt) - fromMs) / 1000) * 1000;
  const usedMs = Math.min(allowedMs ?? 0, (endedAt ? Date.parse(endedAt) : nowMs) - fromMs);
  return (
    <div className="bounds small">
      {maxReschedules !== null && (
        <div>
          <span>
            {count} of {plural(maxReschedules, "reschedule")}
          </span>
          <Pips used={count} total={maxReschedules} tone="wait" />
        </div>
      )}
      {allowedMs !== null && (
        <div>
          <span>
            {formatSeconds(usedMs)} of {formatSeconds(allowedMs)}
          </span>
          <Meter parts={[{ count: usedMs, tone: "wait" }]} total={allowedMs} />
        </div>
      )}
    </div>
  );
}

function Reschedules({ reschedules }: { reschedules: Reschedule[] }): ReactNode {
  const [all, setAll] = useState(false);
  const shown = all ? reschedules : reschedules.slice(-SHOWN_AT_FIRST);
  return (
    <>
      {shown.length < reschedules.length && (
        <div>
          <button className="chip" onClick={() => setAll(true)}>
            Show {reschedules.length - shown.length} earlier
          </button>
        </div>
      )}
      <ol className="thread">
        {shown.map(({ source, count, reason, rescheduledAt, wakeAt }) => (
          <li key={`${source}/${count}/${rescheduledAt}`} data-tone={source === "circuit" ? "held" : "wait"}>
            <span className="row spread">
              <span>
                {sources[source]}
                {source !== "circuit" && ` ${count}`}
                {wakeAt && (
                  <span className="muted">, for {formatSpan(Date.parse(wakeAt) - Date.parse(rescheduledAt))}</span>
                )}
              </span>
              <span className="muted small">
                <Time at={rescheduledAt} as="clock" />
              </span>
            </span>
            {reason && <p className="muted">{withLocalTimes(reason)}</p>}
          </li>
        ))}
      </ol>
    </>
  );
}

function TryEntry({ attempt, reschedules }: { attempt: Try | undefined; reschedules: Reschedule[] }): ReactNode {
  const state = attempt?.state ?? "waiting";
  const failed = state === "failed";
  return (
    <li className="try stack tight">
      <div className="row spread">
        <span className="inline">
          <Glyph state={state} />
          <strong>{attempt ? `Try ${attempt.tryNumber}` : "Before the try"}</strong>
          {attempt && <span className="muted">{looks[state].label}</span>}
        </span>
        {attempt?.startedAt && (
          <span className="muted small">
            <Time at={attempt.startedAt} /> · <Elapsed of={attempt} />
          </span>
        )}
      </div>
      {reschedules.length > 0 && (
        <>
          <Bounds reschedules={reschedules} endedAt={attempt?.endedAt} />
          <Reschedules reschedules={reschedules} />
        </>
      )}
      {failed && attempt?.error && (
        <pre className="error-text wrap toned" data-tone="bad">
          {attempt.error.name}: {attempt.error.message}
        </pre>
      )}
      {failed && attempt?.retryReason && <p className="muted small wrap">{attempt.retryReason}</p>}
    </li>
  );
}

export function useTries(
  run: Run,
  { taskId, mapIndex }: TaskInstance,
): UseQueryResult<{ tries: Try[]; reschedules: Reschedule[] }> {
  return useRunDetail(run, ["tries", taskId, mapIndex], async () => {
    const [tries, reschedules] = await Promise.all([
      allPages((cursor) => api.listTries(run.dagId, run.runId, taskId, { mapIndex, cursor, limit: 1000 })),
      allPages((cursor) => api.listReschedules(run.dagId, run.runId, taskId, { mapIndex, cursor, limit: 1000 })),
    ]);
    return { tries: tries.items, reschedules: reschedules.items, stale: tries.stale ?? reschedules.stale };
  });
}

export function Tries({ run, instance }: { run: Run; instance: TaskInstance }): ReactNode {
  const history = useTries(run, instance);
  return (
    <Loaded query={history}>
      {({ tries, reschedules }) => {
        const newestFirst = [...new Set([...tries, ...reschedules].map(({ tryNumber }) => tryNumber))].sort(
          (a, b) => b - a,
        );
        if (newestFirst.length === 0) return <p className="muted">No try has started.</p>;
        return (
          <ol className="stack tight">
            {newestFirst.map((number) => (
              <TryEntry
                key={number}
                attempt={tries.find(({ tryNumber }) => tryNumber === number)}
                reschedules={reschedules.filter(({ tryNumber }) => tryNumber === number)}
              />
            ))}
          </ol>
        );
      }}
    </Loaded>
  );
}
