import type { TaskState } from "bide/client";
import { stateLetters, taskStates } from "../../contract/states.ts";

const stateByLetter = new Map(taskStates.map((state) => [stateLetters[state], state]));

export const statesOf = (letters: string): (TaskState | null)[] =>
  Array.from(letters, (letter) => stateByLetter.get(letter) ?? null);
