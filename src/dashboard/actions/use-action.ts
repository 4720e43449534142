import { useRef, useState } from "react";
import { queries } from "../data/api.ts";
import { setOutcome } from "./outcome.ts";

interface Action {
  isPending: boolean;
  /**
   * `act` answers with a sentence that says what happened. `showError` says whether it could show the error in place.
   * A call while another is under way does nothing.
   */
  run: (act: () => Promise<string>, showError?: (error: Error) => boolean) => void;
}

/** Every change made through the API. Afterwards the page is read again, since even one that failed may have been made. */
export function useAction(): Action {
  // State alone would let two presses in one frame through.
  const busy = useRef(false);
  const [isPending, setPending] = useState(false);
  const run: Action["run"] = (act, showError) => {
    if (busy.current) return;
    busy.current = true;
    setPending(true);
    setOutcome(null);
    void act()
      .then(
        (text) => setOutcome({ text, failed: false }),
        (error: Error) => showError?.(error) || setOutcome({ text: error.message, failed: true }),
      )
      .then(() => {
        busy.current = false;
        setPending(false);
        return queries.invalidateQueries();
      });
  };
  return { isPending, run };
}

/** Made once for a dialog and sent with each press, so that the API knows a repeat. `randomUUID` needs HTTPS. */
export function useRequestId(): string {
  const [id] = useState(() =>
    Array.from(crypto.getRandomValues(new Uint8Array(10)), (byte) => byte.toString(16).padStart(2, "0")).join(""),
  );
  return id;
}
