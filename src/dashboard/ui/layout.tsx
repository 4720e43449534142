import type { ReactNode } from "react";

interface PageHeadProps {
  title: string;
  /** What the browser's tab says, if not `title`. */
  tabTitle?: string;
  crumbs?: ReactNode;
  badges?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

export function PageHead({ title, tabTitle = title, crumbs, badges, actions, children }: PageHeadProps): ReactNode {
  return (
    <div className="page-head">
      <title>{`${tabTitle} · Bide`}</title>
      <div className="stack">
        {crumbs && (
          <nav className="crumbs" aria-label="Breadcrumb">
            {crumbs}
          </nav>
        )}
        <div className="row page-title">
          <h1>{title}</h1>
          {badges}
        </div>
        {children}
      </div>
      <div className="row">{actions}</div>
    </div>
  );
}

export function Card({ title, aside, children }: { title: string; aside?: ReactNode; children: ReactNode }): ReactNode {
  return (
    <section className="card" aria-label={title}>
      <div className="card-head">
        <h2 className="wrap">{title}</h2>
        {aside}
      </div>
      {children}
    </section>
  );
}

/** Labelled values. One that is null, undefined or false is left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="facts">
      {Object.entries(facts).map(
        ([label, value]) =>
          value !== null &&
          value !== undefined &&
          value !== false && (
            <div key={label}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

export function Table({
  columns,
  className,
  children,
}: {
  columns: string[];
  className?: string;
  children: ReactNode;
}): ReactNode {
  return (
    <div className="table-scroll" tabIndex={0}>
      <table className={className}>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column}>{column}</th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}
