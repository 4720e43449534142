import { useNavigate, useSearch } from "@tanstack/react-router";

export type Search = Partial<
  Record<"q" | "tag" | "state" | "task" | "key" | "label" | "item" | "cursor" | "from" | "to" | "notices", string>
>;

/** A piece of a view's state that lives in its address. A change goes back to a list's first page. */
export function useSearchValue(name: keyof Search): [string | undefined, (value: string | undefined) => void] {
  const navigate = useNavigate();
  const search: Search = useSearch({ strict: false });
  const set = (value: string | undefined): void =>
    void navigate({
      to: ".",
      search: (old: Search) => ({ ...old, cursor: undefined, [name]: value || undefined }),
      replace: true,
      resetScroll: false,
    });
  return [search[name], set];
}
