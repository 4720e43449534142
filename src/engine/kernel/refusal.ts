import type { Fault } from "../../contract/views/common.ts";

export type RefusalKind =
  | "invalid"
  | "not_found"
  | "conflict"
  | "gone"
  | "too_large"
  | "forbidden"
  | "full"
  | "misconfigured";

/** A request that is turned down before it changes anything. The message names the cause. */
export class Refusal extends Error {
  override readonly name = "Refusal";
  readonly kind: RefusalKind;
  /** For a form to put each message at its field. They do not travel out of an object. */
  readonly faults: Fault[] | undefined;

  constructor(kind: RefusalKind, message: string, faults?: Fault[]) {
    super(message);
    this.kind = kind;
    this.faults = faults;
  }
}
