// Work that is counted, and so is the same on any machine.
import { VirtualObject } from "../../src/testing/platform/object.ts";
import type { Usage } from "../../src/testing/usage/meter.ts";

export const workNames = {
  calls: "calls, alarms and queue operations",
  rows: "rows read and written",
  bytes: "bytes read and written",
  wire: "bytes in calls",
  parsed: "characters parsed",
};

export type Work = Record<keyof typeof workNames, number>;

/** In objects and in D1 together. */
export const totals = (usage: Usage): Pick<Work, "rows" | "bytes"> => ({
  rows: usage.rowsRead + usage.rowsWritten + usage.d1RowsWritten,
  bytes: usage.bytesRead + usage.bytesWritten + usage.d1BytesSent,
});

/** Nothing else may run in this thread meanwhile: what the kit's meter lacks is counted for the whole of it. */
export async function workOf(action: () => Promise<Usage>): Promise<Work> {
  const counts = { wire: 0, parsed: 0 };
  const { parse } = JSON;
  // oxlint-disable-next-line typescript/unbound-method -- it is called with its object below
  const { call } = VirtualObject.prototype;
  JSON.parse = (text, reviver): unknown => {
    counts.parsed += text.length;
    return parse(text, reviver);
  };
  VirtualObject.prototype.call = async function (command, input) {
    const answer = await call.call(this, command, input);
    counts.wire += JSON.stringify([input, answer]).length;
    return answer;
  };
  try {
    const usage = await action();
    return { calls: usage.requests + usage.queueOperations, ...totals(usage), ...counts };
  } finally {
    JSON.parse = parse;
    VirtualObject.prototype.call = call;
  }
}

export const growthOf = (small: Work, large: Work): Work =>
  Object.fromEntries(Object.entries(large).map(([name, count]) => [name, count / small[name as keyof Work]])) as Work;
