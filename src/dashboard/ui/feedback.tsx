import { CircleAlert, Info } from "lucide-react";
import type { ReactNode } from "react";
import { type QueryState, useSteadyError } from "../data/use-steady-error.ts";
import type { Tone } from "../format/states.ts";

export function Notice({
  tone = "idle",
  icon = <Info />,
  children,
}: {
  tone?: Tone;
  icon?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <div className="notice" data-tone={tone}>
      {icon}
      <div>{children}</div>
    </div>
  );
}

export function Failure({ error, children }: { error: Error | null; children?: ReactNode }): ReactNode {
  if (error === null) return null;
  return (
    <div role="alert">
      <Notice tone="bad" icon={<CircleAlert />}>
        {children} {error.message}
      </Notice>
    </div>
  );
}

export function Empty({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <strong>{title}</strong>
      <p>{children}</p>
    </div>
  );
}

export function Loading(): ReactNode {
  return (
    <div className="loading" role="status" aria-busy aria-label="Loading">
      <i />
      <i />
      <i />
    </div>
  );
}

interface LoadedProps<Data> {
  query: QueryState<Data>;
  children: (data: Data) => ReactNode;
}

/** The loading and error states of every view. What was loaded stays up when a later request fails. */
export function Loaded<Data>({ query, children }: LoadedProps<Data>): ReactNode {
  const { data } = query;
  const error = useSteadyError(query);
  if (data === undefined) return error ? <Failure error={error} /> : <Loading />;
  return (
    <>
      <Failure error={error}>
        <strong>This may be out of date.</strong>
      </Failure>
      {children(data)}
    </>
  );
}
