import type { GraphTask, Run, Step, TaskInstance, TaskInstanceRef, Timeline } from "bide/client";
import { type CSSProperties, type ReactNode, useContext, useMemo } from "react";
import { isTaskFinished } from "../../contract/states.ts";
import { DrawnTasksContext, useDrawnTask } from "../data/run-progress.ts";
import { looks, shownState, type Tone } from "../format/states.ts";
import { axisTicks, formatSeconds, formatSpan, withLocalTimes } from "../format/time.ts";
import { RunLink } from "../ui/links.tsx";
import { Glyph } from "../ui/state.tsx";
import { useNow } from "../ui/use-now.ts";
import { VirtualRows } from "../ui/virtual-rows.tsx";
import { type Axis, barAt, Ticks } from "./axis.tsx";
import { type Span, type SpanKind, spansOf } from "./spans.ts";
import { StepRow } from "./step-row.tsx";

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
  axis: Axis;
  spansFor: (instance: TaskInstance, task: GraphTask) => Span[];
}

function Row({ run, task, selected, place, axis, spansFor }: RowProps): ReactNode {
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
        <Ticks axis={axis} />
        {spans.map((span, index) => (
          <span
            key={index}
            className="span"
            data-kind={span.kind}
            data-tone={spanTone(span)}
            title={[inWords([span]), span.reason && withLocalTimes(span.reason)].filter(Boolean).join(": ")}
            style={barAt(axis, span.fromMs, span.toMs)}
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
  /** Drawn under their task. */
  steps: { of: TaskInstance; items: Step[] } | undefined;
}

export function RunTimeline({ run, tasks, history, selected, steps }: RunTimelineProps): ReactNode {
  const nowMs = useNow();
  const { instances } = useContext(DrawnTasksContext)!;
  const [tries, reschedules] = useMemo(() => [byTask(history.tries), byTask(history.reschedules)] as const, [history]);
  // A clear can start a run again, and what came before stays on the timeline.
  const starts = [run, ...instances.values(), ...history.tries, ...(steps?.items ?? [])].flatMap(({ startedAt }) =>
    startedAt === null ? [] : [Date.parse(startedAt)],
  );
  const startMs = starts.length > 0 ? Math.min(...starts) : Date.parse(run.createdAt);
  const endMs = run.endedAt === null ? Math.max(nowMs, ...starts) : Date.parse(run.endedAt);
  const totalMs = Math.max(endMs - startMs, 1);
  const ticks = axisTicks(totalMs, 6).filter((ms) => ms < totalMs * 0.97);
  const axis = { startMs, totalMs, ticks };
  const head = (
    <>
      <span className="rows-label" />
      <span className="track" aria-hidden>
        <Ticks axis={axis} labelled />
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
  const shared = { run, axis, spansFor };
  const rows = tasks.flatMap((task): (GraphTask | Step)[] =>
    task.taskId === steps?.of.taskId ? [task, ...steps.items] : [task],
  );
  return (
    <div className="timeline">
      <VirtualRows aria-label="Tasks over time" rows={rows} rowHeight={32} head={head}>
        {(row, place) =>
          "taskId" in row ? (
            <Row key={row.taskId} {...shared} task={row} selected={row.taskId === selected} place={place} />
          ) : (
            <StepRow key={`step/${row.name}`} step={row} task={steps?.of} axis={axis} place={place} />
          )
        }
      </VirtualRows>
    </div>
  );
}
