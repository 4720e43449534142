import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useEffect } from "react";
import { signIn, takeLinkToken, useAccessRefusal, useSession } from "../data/session.ts";
import { useSteadyError } from "../data/use-steady-error.ts";
import { Field } from "../forms/field.tsx";
import { readText } from "../forms/read-text.ts";
import { Failure, Loading, Notice } from "../ui/feedback.tsx";
import { Brand } from "./brand.tsx";

function Outage({ error }: { error: Error }): ReactNode {
  return (
    <main className="sign-in">
      <title>Unavailable · Bide</title>
      <div className="card stack">
        <div className="brand">
          <Brand />
        </div>
        <h1>The dashboard is unavailable</h1>
        <Failure error={error} />
        <p className="muted">This page keeps trying. The CLI sends a token, and may still work.</p>
      </div>
    </main>
  );
}

/** Shows its children only to someone who may read. */
export function SessionGate({ children }: { children: ReactNode }): ReactNode {
  const session = useSession();
  const sessionError = useSteadyError(session);
  const accessRefusal = useAccessRefusal();
  const { mutate: submit, isPending, error } = useMutation({ mutationFn: signIn });
  useEffect(() => {
    const followLink = (): void => {
      const token = takeLinkToken();
      if (token !== null) submit(token);
    };
    followLink();
    addEventListener("hashchange", followLink);
    return () => removeEventListener("hashchange", followLink);
  }, [submit]);

  const mayRead = session.data && session.data.role !== "trigger";
  if (isPending || (session.isPending && sessionError === null)) return <Loading />;
  if (mayRead) return children;
  // Who this is could not be found out, and a token would not change that.
  if (session.data === undefined && sessionError) return <Outage error={sessionError} />;
  return (
    <main className="sign-in">
      <title>Sign in · Bide</title>
      <form
        className="card stack"
        onSubmit={(event) => {
          event.preventDefault();
          submit(readText(new FormData(event.currentTarget), "token") ?? "");
        }}
      >
        <div className="brand">
          <Brand />
        </div>
        <h1>Sign in</h1>
        {session.data && (
          <Notice>This token can only start runs. The dashboard needs a viewer or operator token.</Notice>
        )}
        <Field
          name="token"
          label="Token"
          hint={
            <>
              The Worker's <code>BIDE_TOKEN</code>, or a viewer or operator token. On your own machine,{" "}
              <code>npm start</code> prints a link that signs you in.
            </>
          }
        >
          {(labelled) => <input {...labelled} type="password" autoComplete="current-password" required autoFocus />}
        </Field>
        <Failure error={error ?? sessionError ?? accessRefusal} />
        <button className="button primary">Sign in</button>
      </form>
    </main>
  );
}
