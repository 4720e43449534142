import { useRouter } from "@tanstack/react-router";
import { X } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { ActionButton } from "../actions/action-button.tsx";
import { setOutcome, useOutcome } from "../actions/outcome.ts";
import { useIsSlow } from "../data/slow-requests.ts";
import { Notice } from "../ui/feedback.tsx";
import { Glyph } from "../ui/state.tsx";

/** They float over the page, so that nothing moves when one comes or goes. */
export function Messages(): ReactNode {
  const outcome = useOutcome();
  const router = useRouter();
  // An action that leads to another page reports once it is there.
  useEffect(() => router.subscribe("onBeforeNavigate", ({ pathChanged }) => pathChanged && setOutcome(null)), [router]);
  return (
    <div className="messages stack tight" role="status" aria-label="Messages">
      {useIsSlow() && (
        <Notice tone="wait">
          <strong>Bide is slow to answer.</strong> What you see may be out of date.
        </Notice>
      )}
      {outcome && (
        <Notice tone={outcome.failed ? "bad" : "good"} icon={<Glyph state={outcome.failed ? "failed" : "success"} />}>
          <div className="outcome">
            <span role={outcome.failed ? "alert" : undefined}>{outcome.text}</span>
            <ActionButton className="button quiet" aria-label="Dismiss" onClick={() => setOutcome(null)}>
              <X />
            </ActionButton>
          </div>
        </Notice>
      )}
    </div>
  );
}
