import type { WaitingOn } from "bide/client";
import type { ReactNode } from "react";
import { withLocalTimes } from "../../format/time.ts";
import { plural } from "../../format/words.ts";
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
  run: "Times out",
  run_at: "Starts",
  debounce: "Starts",
};

function GivesUp({ at, reschedulesLeft }: { at: string | null; reschedulesLeft: number | undefined }): ReactNode {
  if (reschedulesLeft === 0) return "No reschedule is left: it gives up if it asks for another.";
  const byCount = reschedulesLeft !== undefined && `after ${plural(reschedulesLeft, "more reschedule")}`;
  if (at === null) return byCount && `Gives up ${byCount}`;
  return (
    <>
      Gives up {byCount && `${byCount}, and at the latest `}
      <Relative at={at} />, at <Time at={at} />
    </>
  );
}

export function WaitNotice({
  wait: { kind, reason, until, givesUpAt },
  reschedulesLeft,
}: {
  wait: WaitingOn;
  reschedulesLeft?: number;
}): ReactNode {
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
      {(reschedulesLeft !== undefined || (givesUpAt && givesUpAt !== until)) && (
        <p className="muted small">
          <GivesUp at={givesUpAt} reschedulesLeft={reschedulesLeft} />
        </p>
      )}
    </Notice>
  );
}
