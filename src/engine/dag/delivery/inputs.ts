// What a task gets of an upstream task.
import type { ErrorView } from "../../../contract/views/common.ts";
import type { Instance } from "../model/run.ts";
import { describeHole, findHole, outputBytes, outputId } from "../storage/outputs.ts";
import { readSettled, settledBytes, settledFault, takesSettled } from "../storage/settled.ts";
import type { Values } from "../storage/values.ts";

export interface Input {
  source: Instance;
  /** Its output; how it ended; or, for the teardown of a mapped set-up, the outputs of the items that have one. */
  form: "output" | "settled" | "partial";
  bytes: number;
}

/** It goes by today's code, since that is what will read it. */
export function inputOf({ spec }: Instance, source: Instance): Input {
  if (spec && takesSettled(spec, source)) return { source, form: "settled", bytes: settledBytes(source) };
  if (source.items && source.state !== "success" && spec?.teardownOf === source.shape.id)
    return { source, form: "partial", bytes: source.items.all.outputBytes };
  return { source, form: "output", bytes: outputBytes(source) };
}

export function faultOf(values: Values, { source, form }: Input): ErrorView | undefined {
  if (form === "settled") return settledFault(values, source);
  const hole = findHole(source);
  return hole && describeHole(hole);
}

export const inputId = ({ source, form }: Input): string | undefined =>
  form === "output" ? outputId(source) : source.items && `${source.run.header.seq}/${form}/${source.items.stamp}`;

export function readInput(values: Values, { source, form }: Input): string | undefined {
  if (form === "settled") return readSettled(values, source);
  return form === "partial" ? values.readItemOutputs(source) : values.readOutput(source);
}
