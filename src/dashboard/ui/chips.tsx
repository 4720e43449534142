import type { ReactNode } from "react";

interface ChipsProps<Value> {
  label: string;
  options: { value: Value; label: ReactNode }[];
  chosen: Value | undefined;
  onChoose: (value: Value | undefined) => void;
}

/** A filter of which at most one option is on. */
export function Chips<Value extends string>({ label, options, chosen, onChoose }: ChipsProps<Value>): ReactNode {
  return (
    <div className="row" role="group" aria-label={label}>
      {options.map((option) => (
        <button
          key={option.value}
          className="chip"
          aria-pressed={option.value === chosen}
          onClick={() => onChoose(option.value === chosen ? undefined : option.value)}
        >
          {option.label}
        </button>
      ))}
    </div>
  );
}
