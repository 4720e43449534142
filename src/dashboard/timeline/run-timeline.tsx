import type { GraphTask, Run, TaskInstance, TaskInstanceRef, Timeline } from "bide/client";
import { type CSSProperties, type ReactNode, useContext, useMemo } from "react";
import { isTaskFinished } from "../../contract/states.ts";
import { DrawnTasksContext, useDrawnTask } from "../data/run-progress.ts";
import { looks, shownState, type Tone } from "../format/states.ts";
import { axisTicks, formatSeconds, formatSpan, withLocalTimes } from "../format/time.ts";
import { percent } from "../format/words.ts";
import { RunLink } from "../ui/links.tsx";
import { Glyph } from "../ui/state.tsx";
import { useNow } from "../ui/use-now.ts";
import { VirtualRows } from "../ui/virtual-rows.tsx";
import { type Span, type SpanKind, spansOf } from "./spans.ts";

const kinds: Record<SpanKind, { label: string; tone: Tone }> = {
  running: { label: "Running", tone: "busy" },
  retry: { label: "Waiting for a retry", tone: "warn" },
  reschedule: { label: "Rescheduled", tone: "wait" },
  circuit: { label: "Held by a circuit", tone: "held" },
  waiting: { label: "Other wait", tone: "idle" },
};

export function TimelineLegend(): ReactNode {
  return (
    <ul className="legend">
      {Object.entries(kinds).map(([kind, { label, tone }]) => (
        <li key={kind}>
          <span className="span" data-kind={kind} data-tone={tone} />
          {label}
        </li>
      ))}
    </ul>
  );
}

function spanTone({ kind, outcome }: Span): Tone {
  if (kind !== "running" || outcome === undefined) return kinds[kind].tone;
  return outcome === "up_for_retry" ? "bad" : looks[outcome].tone;
}

const lengthOf = (spans: Span[]): number => spans.reduce((sum, span) => sum + span.toMs - span.fromMs, 0);

/** What the bars show, for those who cannot see them. */
const inWords = (spans: Span[]): string =>
  [...Map.groupBy(spans, ({ kind }) => kind)]
    .map(([kind, group]) => `${kinds[kind].label} ${formatSpan(lengthOf(group))}`)
    .join(", ");

const byTask = <Entry extends { taskId: string; mapIndex: number }>(entries: Entry[]): Map<string, Entry[]> =>
  Map.groupBy(
    entries.filter(({ mapIndex }) => mapIndex < 0),
    ({ taskId }) => taskId,
  );

function lastItemParkedAt({ tries, reschedules }: Timeline, task: string): string | undefined {
  const ofItems = ({ taskId, mapIndex }: TaskInstanceRef): boolean => taskId === task && mapIndex >= 0;
  const failures = tries.filter(ofItems).flatMap(({ endedAt }) => endedAt ?? []);
  return [...failures, ...reschedules.filter(ofItems).map(({ rescheduledAt }) => rescheduledAt)].sort().at(-1);
}

interface RowProps {
  run: Run;
  task: GraphTask;
  selected: boolean;
  place: CSSProperties;
  axis: { startMs: number; totalMs: number; ticks: number[] };
  spansFor: (instance: TaskInstance, task: GraphTask) => Span[];
}

function Row({ run, task, selected, place, axis: { startMs, totalMs, ticks }, spansFor }: RowProps): ReactNode {
  const { taskId } = task;
  const { instance, state: known } = useDrawnTask(taskId);
  const state = instance ? shownState(instance) : known;
  const spans = instance ? spansFor(instance, task) : [];
  return (
    <RunLink to={{ ...run, taskId }} keepScroll className={selected ? "rows-line selected" : "rows-line"} style={place}>
      <span className="rows-label" title={`${taskId}: ${looks[state].label}`}>
        <Glyph state={state} />
        <span className="clip">{taskId}</span>
        <span className="unseen">{`: ${looks[state].label}. ${inWords(spans)}`}</span>
      </span>
      <span className="track">
        {ticks.map((ms) => (
          <span key={ms} className="tick" style={{ left: percent(ms, totalMs) }} />
        ))}
        {spans.map((span, index) => (
          <span
            key={index}
            className="span"
            data-kind={span.kind}
            data-tone={spanTone(span)}
            title={[inWords([span]), span.reason && withLocalTimes(span.reason)].filter(Boolean).join(": ")}
            style={{
              left: percent(span.fromMs - startMs, totalMs),
              width: percent(span.toMs - span.fromMs, totalMs),
            }}
          />
        ))}
      </span>
      <span className="track-end">
        {spans.length > 0 && (isTaskFinished(state) ? formatSpan : formatSeconds)(lengthOf(spans))}
      </span>
    </RunLink>
  );
}

interface RunTimelineProps {
  run: Run;
  tasks: GraphTask[];
  history: Timeline;
  selected: string | undefined;
}

export function RunTimeline({ run, tasks, history, selected }: RunTimelineProps): ReactNode {
  const nowMs = useNow();
  const { instances } = useContext(DrawnTasksContext)!;
  const [tries, reschedules] = useMemo(() => [byTask(history.tries), byTask(history.reschedules)] as const, [history]);
  // A clear can start a run again, and what came before stays on the timeline.
  const starts = [run, ...instances.values(), ...history.tries].flatMap(({ startedAt }) =>
    startedAt === null ? [] : [Date.parse(startedAt)],
  );
  const startMs = starts.length > 0 ? Math.min(...starts) : Date.parse(run.createdAt);
  const endMs = run.endedAt === null ? Math.max(nowMs, ...starts) : Date.parse(run.endedAt);
  const totalMs = Math.max(endMs - startMs, 1);
  const ticks = axisTicks(totalMs, 6).filter((ms) => ms < totalMs * 0.97);
  const head = (
    <>
      <span className="rows-label" />
      <span className="track" aria-hidden>
        {ticks.map((ms) => (
          <span key={ms} className="tick" style={{ left: percent(ms, totalMs) }}>
            {ms === 0 ? "0" : formatSpan(ms)}
          </span>
        ))}
      </span>
      <span className="track-end" />
    </>
  );
  const spansFor: RowProps["spansFor"] = (instance, { taskId, kind }) =>
    spansOf(
      {
        instance,
        executes: kind === "task" || kind === "sensor",
        earlierTries: tries.get(taskId) ?? [],
        reschedules: reschedules.get(taskId) ?? [],
        itemParkedAt: instance.itemCounts ? lastItemParkedAt(history, taskId) : undefined,
      },
      endMs,
    );
  const shared = { run, axis: { startMs, totalMs, ticks }, spansFor };
  return (
    <div className="timeline">
      <VirtualRows aria-label="Tasks over time" rows={tasks} rowHeight={32} head={head}>
        {(task, place) => (
          <Row key={task.taskId} {...shared} task={task} selected={task.taskId === selected} place={place} />
        )}
      </VirtualRows>
    </div>
  );
}
