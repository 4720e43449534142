// How code refers to a task or a DAG, with the types of what that gives or takes.

type Unstorable = ((...parameters: never[]) => unknown) | symbol;

/** A list has no gaps in JSON. */
type OrNull<Value> = undefined extends Value ? Exclude<Value, undefined> | null : Value;

/** What is left of a value after a round trip through JSON. */
export type Stored<Value> = unknown extends Value
  ? Value
  : Value extends string | number | boolean | null
    ? Value
    : Value extends void | Unstorable
      ? undefined
      : Value extends { toJSON(): infer Json }
        ? Json
        : Value extends bigint | ReadonlyMap<unknown, unknown> | ReadonlySet<unknown>
          ? never
          : Value extends readonly unknown[]
            ? number extends Value["length"]
              ? OrNull<Stored<Value[number]>>[]
              : { -readonly [Position in keyof Value]: OrNull<Stored<Value[Position]>> }
            : { [Key in keyof Value as [Value[Key]] extends [Unstorable] ? never : Key]: Stored<Value[Key]> };

declare const output: unique symbol;

/** A defined task, for the `after` and `each` of later ones. */
export interface Task<Id extends string = string, Output = unknown, Items = unknown> {
  readonly id: Id;
  readonly dagId: string;
  /** Only a type. */
  readonly [output]?: [Output, Items];
}

/** Where a task is wanted as it is, and not as `settled()` gives it. */
export interface NotSettled {
  readonly settles?: never;
}

export type TaskOutput<Upstream> = Upstream extends Task<string, infer Output> ? Output : never;

declare const paramsInput: unique symbol;

export interface DagName<Id extends string = string, ParamsInput = unknown> {
  readonly id: Id;
  /** Only a type. */
  readonly [paramsInput]?: [ParamsInput];
}

/** What a run of this DAG is started with. */
export type ParamsInputOf<Handle> = Handle extends DagName<string, infer ParamsInput> ? ParamsInput : never;
