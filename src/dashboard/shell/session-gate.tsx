import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useEffect } from "react";
import { signIn, takeLinkToken, useSession } from "../data/session.ts";
import { useSteadyError } from "../data/use-steady-error.ts";
import { Field } from "../forms/field.tsx";
import { readText } from "../forms/read-text.ts";
import { Failure, Loading, Notice } from "../ui/feedback.tsx";
import { Brand } from "./brand.tsx";

/** Shows its children only to someone who may read. */
export function SessionGate({ children }: { children: ReactNode }): ReactNode {
  const session = useSession();
  const sessionError = useSteadyError(session);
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
        <Failure error={error ?? sessionError} />
        <button className="button primary">Sign in</button>
      </form>
    </main>
  );
}
