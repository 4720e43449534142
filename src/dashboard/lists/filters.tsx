// The controls of a list's filters. Each keeps its value in the address.
import { X } from "lucide-react";
import { type ComponentProps, type ReactNode, useEffect, useRef } from "react";
import { limits } from "../../contract/limits.ts";
import { ActionButton } from "../actions/action-button.tsx";
import { type Search, useSearchValue } from "../data/use-search-value.ts";
import { looks, type State } from "../format/states.ts";
import { Chips } from "../ui/chips.tsx";

function AddressInput({ name, ...input }: { name: keyof Search } & ComponentProps<"input">): ReactNode {
  const [value = "", setValue] = useSearchValue(name);
  const box = useRef<HTMLInputElement>(null);
  // The address lags behind typing, so it is followed only while nobody types.
  useEffect(() => {
    if (box.current && box.current !== document.activeElement) box.current.value = value;
  }, [value]);
  return <input {...input} ref={box} defaultValue={value} onChange={(event) => setValue(event.target.value)} />;
}

export const useSearchText = (): string | undefined => useSearchValue("q")[0]?.trim() || undefined;

export function SearchBox({ label }: { label: string }): ReactNode {
  return <AddressInput name="q" type="search" aria-label={label} placeholder={label} maxLength={limits.keyLength} />;
}

function instantOf(day: string | undefined, clock: string): string | undefined {
  const date = new Date(`${day}T${clock}`);
  // A year passes through 2, 20 and 202 as it is typed.
  return date.getFullYear() >= 1900 ? date.toISOString() : undefined;
}

/** Whole days in the viewer's zone, in which the list shows its times. */
export function useDayRange(): { from: string | undefined; to: string | undefined } {
  const [[from], [to]] = [useSearchValue("from"), useSearchValue("to")];
  return { from: instantOf(from, "00:00"), to: instantOf(to, "23:59:59.999") };
}

export function DayRange(): ReactNode {
  return (["from", "to"] as const).map((name) => (
    <label key={name} className="inline muted small">
      {name === "from" ? "From" : "To"}
      <AddressInput name={name} type="date" max="8999-12-31" />
    </label>
  ));
}

export function useStateFilter<Known extends State>(states: readonly Known[]): [Known | undefined, ReactNode] {
  const [asked, setState] = useSearchValue("state");
  const state = states.find((known) => known === asked?.toLowerCase());
  const options = states.map((value) => ({ value, label: looks[value].label }));
  return [state, <Chips key="state" label="State" options={options} chosen={state} onChoose={setState} />];
}

/** A filter that a link has set. It shows as a chip that takes it off. */
export function useLinkedFilter(name: keyof Search, label: string): [string | undefined, ReactNode] {
  const [value, setValue] = useSearchValue(name);
  if (!value) return [undefined, null];
  const chip = (
    <ActionButton className="chip trait" aria-pressed title="Remove this filter" onClick={() => setValue(undefined)}>
      <span className="clip">
        {label} {value}
      </span>
      <X />
    </ActionButton>
  );
  return [value, chip];
}
