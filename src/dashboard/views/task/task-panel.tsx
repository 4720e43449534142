import type { DagTask, Run, TaskInstance, TaskInstanceRef, WaitingOn } from "bide/client";
import { X } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { isTaskFinished } from "../../../contract/states.ts";
import { useDagTask } from "../../data/queries.ts";
import { shownState } from "../../format/states.ts";
import { withLocalTimes } from "../../format/time.ts";
import { instanceName } from "../../format/words.ts";
import { Loaded, Notice } from "../../ui/feedback.tsx";
import { Json } from "../../ui/json.tsx";
import { Facts } from "../../ui/layout.tsx";
import { RunLink } from "../../ui/links.tsx";
import { Badge, Glyph } from "../../ui/state.tsx";
import { Elapsed, Time } from "../../ui/time.tsx";
import { usePageRun } from "../run/run-context.ts";
import { Items } from "./items.tsx";
import { Logs } from "./logs.tsx";
import { Steps } from "./steps.tsx";
import { TaskActions } from "./task-actions.tsx";
import { TaskCircuit } from "./task-circuit.tsx";
import { Tries, useTries } from "./tries.tsx";
import { useInstance, useSelectedInstance } from "./use-instance.ts";
import { WaitNotice } from "./wait-notice.tsx";

function Section({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <section className="stack tight" aria-label={title}>
      <h3>{title}</h3>
      {children}
    </section>
  );
}

function Rescheduled({ run, instance, wait }: { run: Run; instance: TaskInstance; wait: WaitingOn }): ReactNode {
  const most = useTries(run, instance).data?.reschedules.findLast(({ source }) => source === "policy")?.maxReschedules;
  return <WaitNotice wait={wait} reschedulesLeft={most ? Math.max(0, most - instance.rescheduleCount) : undefined} />;
}

/** `task` is today's definition, which an old run's task may no longer have. */
function Body({ run, instance, task }: { run: Run; instance: TaskInstance; task: DagTask | undefined }): ReactNode {
  const { waitingOn, error, note, itemCounts, output, state } = instance;
  const mapped = itemCounts !== null;
  const executes = !mapped && task?.kind !== "sleep" && task?.kind !== "event";
  return (
    <>
      <section className="stack">
        {waitingOn &&
          (waitingOn.kind === "reschedule" && !mapped ? (
            <Rescheduled run={run} instance={instance} wait={waitingOn} />
          ) : (
            <WaitNotice wait={waitingOn} />
          ))}
        {instance.sentBy !== null && !isTaskFinished(state) && (
          <Notice tone="good">
            Kept, from {instance.sentBy}: its event came early, and is used when the task begins.
          </Notice>
        )}
        {error && state !== "up_for_reschedule" && state !== "success" && (
          <Notice tone="bad" icon={<Glyph state="failed" />}>
            <strong>{error.name}</strong>
            <pre className="error-text">{error.message}</pre>
          </Notice>
        )}
        {note && <Notice>{withLocalTimes(note)}</Notice>}
        {instance.startedAt && (
          <Facts
            facts={{
              Started: <Time at={instance.startedAt} />,
              Duration: <Elapsed of={instance} />,
              "Ran on": instance.ranOn,
              Pokes: instance.pokeCount > 0 && instance.pokeCount,
              Redeliveries: instance.redeliveryCount > 0 && instance.redeliveryCount,
              "Sent by": instance.sentBy,
            }}
          />
        )}
        {task?.circuitBreaker && !task.circuitBreaker.split && (
          <TaskCircuit address={{ dagId: run.dagId, taskId: task.taskId, key: undefined }} />
        )}
        <TaskActions run={run} instance={instance} task={task} />
      </section>
      {mapped && (
        <Section title="Items">
          <Items run={run} taskId={instance.taskId} counts={itemCounts} />
        </Section>
      )}
      {instance.itemPreview !== null && (
        <Section title="Item">
          <pre className="code">{instance.itemPreview}</pre>
        </Section>
      )}
      {output !== null && output !== undefined && (
        <Section title="Output">
          <Json value={output} />
        </Section>
      )}
      {instance.hasSteps && !mapped && (
        <Section title="Steps">
          <Steps run={run} instance={instance} />
        </Section>
      )}
      {executes && (
        <Section title="Tries">
          <Tries run={run} instance={instance} />
        </Section>
      )}
      {executes && (
        <Section title="Logs">
          <Logs run={run} instance={instance} />
        </Section>
      )}
    </>
  );
}

function Panel({ taskId, mapIndex }: TaskInstanceRef): ReactNode {
  const run = usePageRun();
  const name = instanceName({ taskId, mapIndex });
  const query = useInstance(run, { taskId, mapIndex });
  const task = useDagTask(run.dagId, taskId).data;
  const heading = useRef<HTMLHeadingElement>(null);
  // Brings the panel into view on a phone, and tells a screen reader that it opened.
  useEffect(() => {
    heading.current?.focus();
  }, []);
  return (
    <aside className="card task-panel" tabIndex={-1} aria-label={`Task ${name}`}>
      <div className="card-head">
        <div className="row">
          <h2 ref={heading} tabIndex={-1} className="wrap">
            {name}
          </h2>
          {query.data && <Badge state={shownState(query.data)} />}
        </div>
        <RunLink
          to={mapIndex < 0 ? run : { ...run, taskId }}
          keepScroll
          className="button quiet"
          aria-label={`Close ${name}`}
        >
          <X />
        </RunLink>
      </div>
      <Loaded query={query}>{(instance) => instance && <Body run={run} instance={instance} task={task} />}</Loaded>
    </aside>
  );
}

export function TaskPanel(): ReactNode {
  const selected = useSelectedInstance();
  return selected && <Panel key={instanceName(selected)} {...selected} />;
}
