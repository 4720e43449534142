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

  constructor(kind: RefusalKind, message: string) {
    super(message);
    this.kind = kind;
  }
}
