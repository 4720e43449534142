import type { InputOf, OutputOf } from "../contract/commands.ts";

export type Handlers<Commands> = {
  [Name in keyof Commands]: (
    input: InputOf<Commands[Name]>,
  ) => OutputOf<Commands[Name]> | Promise<OutputOf<Commands[Name]>>;
};

type WithoutState<Rules> = {
  [Name in keyof Rules]: Rules[Name] extends (state: never, input: infer Input) => infer Output
    ? (input: Input) => Output
    : never;
};

/** Turns rules of the form `(state, input)` into handlers that get their state from `apply`. */
export function handlersFor<State, Rules extends Record<string, (state: State, input: never) => unknown>>(
  rules: Rules,
  apply: (rule: (state: State) => unknown) => unknown,
): WithoutState<Rules> {
  const entries = Object.entries(rules).map(([name, rule]) => [
    name,
    (input: never) => apply((state) => rule(state, input)),
  ]);
  return Object.fromEntries(entries) as WithoutState<Rules>;
}
