import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { api, mountPath } from "../../data/api.ts";
import { SearchBox, useSearchText } from "../../lists/filters.tsx";
import type { Tone } from "../../format/states.ts";
import type { JsonSchema } from "../../forms/schema.ts";
import { Empty, Loaded } from "../../ui/feedback.tsx";
import { Card, PageHead } from "../../ui/layout.tsx";
import { type NamedSchemas, SchemaOutline } from "./schema-outline.tsx";

interface Payload {
  description?: string;
  content?: Record<string, { schema?: JsonSchema }>;
}

interface Operation {
  summary?: string;
  description?: string;
  tags?: string[];
  parameters?: { name: string; in: string; required?: boolean; description?: string; schema?: JsonSchema }[];
  requestBody?: Payload;
  responses?: Record<string, Payload>;
}

interface OpenApi {
  info?: { description?: string };
  paths?: Record<string, Record<string, Operation>>;
  components?: { schemas?: NamedSchemas };
}

type Route = Operation & { method: string; path: string };

const methodTones: Record<string, Tone> = { get: "busy", post: "good", patch: "wait", delete: "bad" };
const schemaOf = (payload: Payload | undefined): JsonSchema | undefined =>
  Object.values(payload?.content ?? {})[0]?.schema;

function RouteDetail({ route, named }: { route: Route; named: NamedSchemas | undefined }): ReactNode {
  const parameters = route.parameters?.filter((parameter) => parameter.in !== "path") ?? [];
  const query: JsonSchema = {
    properties: Object.fromEntries(
      parameters.map(({ name, description, schema }) => [name, { description, ...schema }]),
    ),
    required: parameters.filter(({ required }) => required).map(({ name }) => name),
  };
  const body = schemaOf(route.requestBody);
  return (
    <div className="card-body halves">
      <div className="stack tight">
        {route.description && <p>{route.description}</p>}
        {parameters.length > 0 && (
          <>
            <h3>Query</h3>
            <SchemaOutline schema={query} named={named} />
          </>
        )}
        {body && (
          <>
            <h3>Body</h3>
            <SchemaOutline schema={body} named={named} />
          </>
        )}
      </div>
      <div className="stack tight">
        <h3>Answers</h3>
        {Object.entries(route.responses ?? {}).map(([status, answer], index) => {
          const schema = schemaOf(answer);
          return (
            <details key={status} open={index === 0}>
              <summary>
                <code>{status}</code> {answer.description}
              </summary>
              {schema && <SchemaOutline schema={schema} named={named} />}
            </details>
          );
        })}
      </div>
    </div>
  );
}

function RouteEntry({ route, named }: { route: Route; named: NamedSchemas | undefined }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <details className="operation divided" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <span className="method" data-tone={methodTones[route.method] ?? "idle"}>
          {route.method.toUpperCase()}
        </span>
        <code className="wrap">{route.path}</code>
        <span className="muted">{route.summary}</span>
      </summary>
      {open && <RouteDetail route={route} named={named} />}
    </details>
  );
}

function Routes({ document, search }: { document: OpenApi; search: string }): ReactNode {
  const routes = Object.entries(document.paths ?? {})
    .flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, operation]): Route => ({ ...operation, method, path })),
    )
    .filter(({ method, path, summary }) => `${method} ${path} ${summary}`.toLowerCase().includes(search.toLowerCase()));
  if (routes.length === 0)
    return (
      <div className="card">
        <Empty title="No route matches" />
      </div>
    );
  return [...Map.groupBy(routes, ({ tags }) => tags?.[0] ?? "Other")].map(([tag, group]) => (
    <Card key={tag} title={tag}>
      {group.map((route) => (
        <RouteEntry key={route.method + route.path} route={route} named={document.components?.schemas} />
      ))}
    </Card>
  ));
}

function Calling(): ReactNode {
  const base = location.origin + mountPath.slice(0, -1);
  return (
    <Card title="Calling the API">
      <div className="card-body stack tight">
        <p className="wrap">
          Each path below follows <code>{base}</code>. Send the Worker's <code>BIDE_TOKEN</code>, or an operator, viewer
          or trigger token, as a bearer token:
        </p>
        <pre className="code">{`curl -H "Authorization: Bearer $BIDE_TOKEN" ${base}/api/v1/dags`}</pre>
      </div>
    </Card>
  );
}

export function ReferencePage(): ReactNode {
  const search = useSearchText() ?? "";
  const query = useQuery({
    queryKey: ["openapi"],
    queryFn: async (): Promise<OpenApi> => api.openApi(),
    refetchInterval: false,
  });
  const actions = (
    <>
      <SearchBox label="Search routes" />
      <a className="button" href={`${mountPath}api/v1/openapi.json`} download>
        OpenAPI document
      </a>
    </>
  );
  return (
    <>
      <PageHead title="API reference" actions={actions}>
        <p className="muted">{query.data?.info?.description}</p>
      </PageHead>
      <Calling />
      <Loaded query={query}>{(document) => <Routes document={document} search={search} />}</Loaded>
    </>
  );
}
