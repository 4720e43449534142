import { useMutation } from "@tanstack/react-query";
import { Link, Outlet } from "@tanstack/react-router";
import { LogOut } from "lucide-react";
import { type ReactNode, useRef } from "react";
import { signOut, useSession } from "../data/session.ts";
import { useStaleHistory } from "../data/use-stale-history.ts";
import { Empty, Failure, Notice } from "../ui/feedback.tsx";
import { PageHead } from "../ui/layout.tsx";
import { Brand } from "./brand.tsx";
import { Messages } from "./messages.tsx";
import { Search } from "./search.tsx";
import { ThemeButton } from "./theme-button.tsx";

function StaleHistory(): ReactNode {
  return (
    useStaleHistory() && (
      <div role="status">
        <Notice tone="wait">
          <strong>History is behind.</strong> The latest runs, tries and logs may be missing here. Runs go on meanwhile,
          and <code>bide doctor</code> looks for the cause.
        </Notice>
      </div>
    )
  );
}

export function Shell(): ReactNode {
  const identity = useSession().data;
  const leave = useMutation({ mutationFn: signOut });
  const main = useRef<HTMLElement>(null);
  return (
    <>
      <header className="top">
        <button className="button skip" onClick={() => main.current?.focus()}>
          Skip to content
        </button>
        <div className="top-inner">
          <Link to="/" className="brand">
            <Brand />
          </Link>
          <nav className="tabs" aria-label="Sections">
            <Link to="/" activeOptions={{ exact: true, includeSearch: false }}>
              Home
            </Link>
            <Link to="/runs">Runs</Link>
            <Link to="/circuits">Circuits</Link>
            <Link to="/pools">Pools</Link>
            <Link to="/audit">Audit</Link>
            <Link to="/reference">API</Link>
          </nav>
          <div className="inline">
            <Search />
            <span className="tag" title={`Signed in as ${identity?.actor}`}>
              {identity?.role}
            </span>
            <ThemeButton />
            {identity?.via === "cookie" && (
              <button className="button quiet" aria-label="Sign out" title="Sign out" onClick={() => leave.mutate()}>
                <LogOut />
              </button>
            )}
          </div>
        </div>
      </header>
      <main ref={main} className="stack" tabIndex={-1}>
        <Failure error={leave.error} />
        <StaleHistory />
        <Outlet />
        <Messages />
      </main>
    </>
  );
}

export function NotFound(): ReactNode {
  return (
    <>
      <PageHead title="Not found" />
      <Empty title="There is no page at this address">
        <Link to="/" className="link">
          Go to the home page
        </Link>
      </Empty>
    </>
  );
}
