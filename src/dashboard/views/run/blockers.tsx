import type { Run, TaskInstance } from "bide/client";
import type { ReactNode } from "react";
import { useSearchValue } from "../../data/use-search-value.ts";
import { instanceLook, shownState } from "../../format/states.ts";
import { withLocalTimes } from "../../format/time.ts";
import { plural } from "../../format/words.ts";
import { Notice } from "../../ui/feedback.tsx";
import { RunLink } from "../../ui/links.tsx";
import { Glyph } from "../../ui/state.tsx";
import { Countdown } from "../../ui/time.tsx";

const SHOWN = 3;
const SHOWN_NEXT = 50;

/** Waits that are a run's ordinary course, and need no explaining. */
const ordinary = new Set(["upstream", "worker", "execution", "items"]);

function cause({ state, error, note, waitingOn, itemCounts }: TaskInstance): string | undefined {
  if (state === "failed")
    return (
      error?.message ||
      (error && `${error.name}, with no message.`) ||
      note ||
      (itemCounts ? `${plural(itemCounts.failed ?? 0, "item")} failed.` : "Failed.")
    );
  if (state === "skipped" && note?.startsWith("Circuit open")) return note;
  return waitingOn && !ordinary.has(waitingOn.kind) ? waitingOn.reason : undefined;
}

/** What is wrong with a run or holds it up, so that nobody has to hunt through the graph. */
export function Blockers({ run, instances }: { run: Run; instances: TaskInstance[] }): ReactNode {
  const blockers = instances.filter(cause).sort((a, b) => Number(b.state === "failed") - Number(a.state === "failed"));
  const [asked, setAsked] = useSearchValue("notices");
  const shown = Number(asked) || SHOWN;
  if (blockers.length === 0) return null;
  return (
    <div className="stack tight">
      {blockers.slice(0, shown).map((instance) => (
        <Notice key={instance.taskId} tone={instanceLook(instance).tone} icon={<Glyph state={shownState(instance)} />}>
          <div className="row spread">
            <span className="wrap">
              <RunLink to={{ ...run, taskId: instance.taskId }} keepScroll className="link blocker-task">
                <strong>{instance.taskId}</strong>
              </RunLink>{" "}
              {withLocalTimes(cause(instance) ?? "")}
            </span>
            {instance.waitingOn?.until && (
              <strong className="toned">
                <Countdown at={instance.waitingOn.until} />
              </strong>
            )}
          </div>
        </Notice>
      ))}
      {blockers.length > shown && (
        <div>
          <button className="chip" onClick={() => setAsked(String(shown + SHOWN_NEXT))}>
            And {plural(blockers.length - shown, "more task")}
          </button>
        </div>
      )}
    </div>
  );
}
