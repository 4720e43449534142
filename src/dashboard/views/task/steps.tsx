import { useQuery } from "@tanstack/react-query";
import type { Run, Step, TaskInstance } from "bide/client";
import { type ReactNode, useState } from "react";
import { DialogButton } from "../../actions/dialog.tsx";
import { useIsOperator } from "../../data/session.ts";
import { lastPagesOfSteps, readStepOutput, type StepsAddress } from "../../data/steps.ts";
import { looks } from "../../format/states.ts";
import { shownStep, stepKinds } from "../../format/steps.ts";
import { List } from "../../lists/list.tsx";
import { Loaded } from "../../ui/feedback.tsx";
import { Json } from "../../ui/json.tsx";
import { RunLink } from "../../ui/links.tsx";
import { Glyph } from "../../ui/state.tsx";
import { Countdown, Elapsed, Relative, Time } from "../../ui/time.tsx";
import { StepEventForm } from "./event-forms.tsx";
import { useSteps } from "./use-steps.ts";

interface EntryProps {
  run: Run;
  instance: TaskInstance;
  step: Step;
  cursor: string | undefined;
  /** On the page at `cursor`. */
  place: number;
}

const addressOf = ({ dagId, runId }: Run, { taskId, mapIndex }: TaskInstance): StepsAddress => ({
  dagId,
  runId,
  taskId,
  mapIndex,
});

function Result({ run, instance, step, cursor, place }: EntryProps): ReactNode {
  const address = addressOf(run, instance);
  const stored = useQuery({
    queryKey: ["step", address, cursor, place, step.name, step.endedAt],
    queryFn: () => readStepOutput(address, cursor, place),
    refetchInterval: false,
    gcTime: 0,
  });
  return (
    <Loaded query={stored}>
      {({ name, output }) =>
        name === step.name ? <Json value={output} /> : <p className="muted">This step is no longer stored here.</p>
      }
    </Loaded>
  );
}

function Entry(props: EntryProps): ReactNode {
  const { run, instance } = props;
  const step = shownStep(props.step, instance);
  const { name, kind, state, error, until, givesUpAt } = step;
  const [isOpen, setOpen] = useState(false);
  const isOperator = useIsOperator();
  const head = (
    <>
      <Glyph state={state} />
      <span className="wrap">
        <strong>{name}</strong> {kind !== "step" && <span className="muted">{stepKinds[kind]}</span>}
        <span className="unseen">: {looks[state].label}</span>
      </span>
      <span className="muted nowrap">
        <Time at={step.startedAt} as="clock" /> · <Elapsed of={step} />
      </span>
    </>
  );
  return (
    <li className="step">
      {state === "success" && kind !== "sleep" ? (
        <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
          <summary className="step-head">{head}</summary>
          {isOpen && <Result {...props} />}
        </details>
      ) : (
        <div className="step-head">{head}</div>
      )}
      <div className="step-detail stack tight">
        {step.run && (
          <RunLink to={step.run} className="link wrap">
            {step.run.dagId} / {step.run.runId}
          </RunLink>
        )}
        {error && (
          <pre className="error-text wrap toned" data-tone="bad">
            {error.name}: {error.message}
          </pre>
        )}
        {(until ?? givesUpAt) && (
          <p className="meta">
            {until && (
              <span>
                {kind === "poll" ? "Next call" : "Wakes"} <Countdown at={until} />
              </span>
            )}
            {givesUpAt && (
              <span>
                Gives up <Relative at={givesUpAt} />
              </span>
            )}
          </p>
        )}
        {isOperator && kind === "event" && (
          // The wait that the task shows has its button at the top of the panel.
          <DialogButton label="Send this event" offered={state === "waiting" && name !== instance.waitingOn?.step}>
            <StepEventForm run={run} instance={instance} step={name} />
          </DialogButton>
        )}
      </div>
    </li>
  );
}

export function Steps({ run, instance }: { run: Run; instance: TaskInstance }): ReactNode {
  const steps = useSteps(run, instance);
  return (
    <List
      query={steps}
      keyOf={({ name }) => name}
      empty={<p className="muted">No step is stored.</p>}
      findLast={() => lastPagesOfSteps(addressOf(run, instance))}
    >
      {(items) => (
        <ol key={steps.data?.cursor} className="steps small">
          {items.map((step) => (
            <Entry
              key={step.name}
              run={run}
              instance={instance}
              step={step}
              cursor={steps.data?.cursor}
              place={Math.max(0, steps.data?.items.findIndex(({ name }) => name === step.name) ?? 0)}
            />
          ))}
        </ol>
      )}
    </List>
  );
}
