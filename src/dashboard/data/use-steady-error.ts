import { useState } from "react";

export interface QueryState<Data> {
  data: Data | undefined;
  error: Error | null;
  errorUpdateCount: number;
}

/** A query with no data forgets its error each time it asks again, which would make the message blink. */
export function useSteadyError({ data, error, errorUpdateCount }: QueryState<unknown>): Error | null {
  const [lastError, setLastError] = useState(error);
  if (error !== null && error !== lastError) setLastError(error);
  return error ?? (data === undefined && errorUpdateCount > 0 ? lastError : null);
}
