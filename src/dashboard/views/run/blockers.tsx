import type { Run, TaskInstance } from "bide/client";
import type { ReactNode } from "react";
import type { Progress } from "../../../contract/routes/polling.ts";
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

/** How many to show, which is in the address. */
export const useBlockersShown = (): number => Math.trunc(Number(useSearchValue("notices")[0])) || SHOWN;

function cause({ state, error, note, waitingOn, itemCounts }: TaskInstance): string {
  if (state === "failed")
    return (
      error?.message ||
      (error && `${error.name}, with no message.`) ||
      note ||
      (itemCounts ? `${plural(itemCounts.failed ?? 0, "item")} failed.` : "Failed.")
    );
  return waitingOn?.reason ?? note ?? "";
}

/** What is wrong with a run or holds it up, so that nobody has to hunt through the graph. */
export function Blockers({ run, progress: { blockers, blockerCount } }: { run: Run; progress: Progress }): ReactNode {
  const [, setAsked] = useSearchValue("notices");
  const shown = useBlockersShown();
  if (blockerCount === 0) return null;
  return (
    <div className="stack tight">
      {blockers.slice(0, shown).map((instance) => (
        <Notice key={instance.taskId} tone={instanceLook(instance).tone} icon={<Glyph state={shownState(instance)} />}>
          <div className="row spread">
            <span className="wrap">
              <RunLink to={{ ...run, taskId: instance.taskId }} keepScroll className="link blocker-task">
                <strong>{instance.taskId}</strong>
              </RunLink>{" "}
              {withLocalTimes(cause(instance))}
            </span>
            {instance.waitingOn?.until && (
              <strong className="toned">
                <Countdown at={instance.waitingOn.until} />
              </strong>
            )}
          </div>
        </Notice>
      ))}
      {blockerCount > shown && (
        <div>
          <button className="chip" onClick={() => setAsked(String(shown + SHOWN_NEXT))}>
            And {plural(blockerCount - shown, "more task")}
          </button>
        </div>
      )}
    </div>
  );
}
