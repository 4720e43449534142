import type { Step, TaskInstance } from "bide/client";
import type { CSSProperties, ReactNode } from "react";
import { looks } from "../format/states.ts";
import { shownStep, stepKinds } from "../format/steps.ts";
import { formatSeconds, formatSpan } from "../format/time.ts";
import { Glyph } from "../ui/state.tsx";
import { type Axis, barAt, Ticks } from "./axis.tsx";

interface StepRowProps {
  step: Step;
  task: TaskInstance | undefined;
  axis: Axis;
  place: CSSProperties;
}

export function StepRow({ step, task, axis, place }: StepRowProps): ReactNode {
  const { name, kind, state, startedAt, endedAt } = shownStep(step, task);
  const fromMs = Date.parse(startedAt);
  const toMs = Math.max(fromMs, endedAt === null ? axis.startMs + axis.totalMs : Date.parse(endedAt));
  const length = (endedAt === null ? formatSeconds : formatSpan)(toMs - fromMs);
  const about = `${stepKinds[kind]}, ${looks[state].label.toLowerCase()}`;
  return (
    <div className="rows-line step-line" style={place}>
      <span className="rows-label" title={`${name}: ${about}`}>
        <Glyph state={state} />
        <span className="clip">{name}</span>
        <span className="unseen">: {about}</span>
      </span>
      <span className="track">
        <Ticks axis={axis} />
        <span
          className="span"
          data-kind={kind === "step" ? "running" : "waiting"}
          data-tone={kind === "step" ? looks[state].tone : "idle"}
          title={`${about}: ${length}`}
          style={barAt(axis, fromMs, toMs)}
        />
      </span>
      <span className="track-end">{length}</span>
    </div>
  );
}
