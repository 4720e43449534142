import { styleText } from "node:util";

const colorsOfStates = {
  green: ["success", "closed", "ok", "finished"],
  red: ["failed", "upstream_failed", "open", "error"],
  yellow: ["degraded", "up_for_retry", "half_open", "warning", "warn", "paused"],
  magenta: ["up_for_reschedule", "waiting"],
  cyan: ["running"],
  dim: ["skipped", "cancelled", "pending", "debug", "removed"],
};
type Color = keyof typeof colorsOfStates;

/** `styleText` leaves the text plain for a pipe, and under NO_COLOR. */
export const paint = (color: Color | "bold", text: string, stream: NodeJS.WriteStream = process.stdout): string =>
  styleText(color, text, { stream });

/** Colours the name of a state, which may be padded. */
export function paintState(text: string): string {
  const color = (Object.keys(colorsOfStates) as Color[]).find((each) => colorsOfStates[each].includes(text.trim()));
  return color ? paint(color, text) : text;
}
