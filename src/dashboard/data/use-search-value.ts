import { useNavigate, useSearch } from "@tanstack/react-router";

export type Search = Partial<Record<"q" | "tag" | "state" | "task" | "key" | "item", string>>;

/** A piece of a view's state that lives in its address. */
export function useSearchValue(name: keyof Search): [string | undefined, (value: string | undefined) => void] {
  const navigate = useNavigate();
  const search: Search = useSearch({ strict: false });
  const set = (value: string | undefined): void =>
    void navigate({
      to: ".",
      search: (old: Search) => ({ ...old, [name]: value || undefined }),
      replace: true,
      resetScroll: false,
    });
  return [search[name], set];
}
