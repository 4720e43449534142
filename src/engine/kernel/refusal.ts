import type { Fault } from "../../contract/views/common.ts";

const KINDS = ["invalid", "not_found", "conflict", "gone", "too_large", "forbidden", "full", "misconfigured"] as const;

export type RefusalKind = (typeof KINDS)[number];

/** A request that is turned down before it changes anything. The message names the cause. */
export class Refusal extends Error {
  override readonly name = "Refusal";
  readonly kind: RefusalKind;
  /** For a form to put each message at its field. They do not travel out of an object. */
  readonly faults: Fault[] | undefined;

  /** Across a service binding an error keeps its name and its fields, but not its class. */
  static override [Symbol.hasInstance](value: unknown): value is Refusal {
    return (
      value instanceof Error && value.name === "Refusal" && KINDS.includes(Reflect.get(value, "kind") as RefusalKind)
    );
  }

  constructor(kind: RefusalKind, message: string, faults?: Fault[]) {
    super(message);
    this.kind = kind;
    this.faults = faults;
  }
}
