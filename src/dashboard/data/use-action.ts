import { useMutation, type UseMutationResult, useQueryClient } from "@tanstack/react-query";

/** A change made through the API, after which everything on the page is read again. */
export function useAction<Input = void, Output = unknown>(
  act: (input: Input) => Promise<Output>,
): UseMutationResult<Output, Error, Input> {
  const queries = useQueryClient();
  return useMutation({ mutationFn: act, onSuccess: () => void queries.invalidateQueries() });
}
