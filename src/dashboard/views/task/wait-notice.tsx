import type { WaitingOn } from "bide/client";
import type { ReactNode } from "react";
import { withLocalTimes } from "../../format/time.ts";
import { Notice } from "../../ui/feedback.tsx";
import { Glyph } from "../../ui/state.tsx";
import { Countdown, Relative, Time } from "../../ui/time.tsx";

const nextSteps: Partial<Record<WaitingOn["kind"], string>> = {
  retry: "Next try",
  reschedule: "Runs again",
  sensor: "Next poke",
  circuit: "Next probe",
  sleep: "Wakes",
  event: "Times out",
};

export function WaitNotice({ wait: { kind, reason, until, givesUpAt } }: { wait: WaitingOn }): ReactNode {
  const running = kind === "execution" || kind === "items";
  return (
    <Notice
      tone={running ? "busy" : kind === "circuit" ? "held" : "wait"}
      icon={<Glyph state={running ? "running" : "waiting"} />}
    >
      <p>{withLocalTimes(reason)}</p>
      {until && (
        <p className="countdown">
          {nextSteps[kind] ?? "Ends"} <Countdown at={until} />
        </p>
      )}
      {givesUpAt && givesUpAt !== until && (
        <p className="muted small">
          Gives up <Relative at={givesUpAt} />, at <Time at={givesUpAt} />
        </p>
      )}
    </Notice>
  );
}
