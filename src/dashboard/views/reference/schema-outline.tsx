import type { ReactNode } from "react";
import type { JsonSchema } from "../../forms/schema.ts";

export type NamedSchemas = Record<string, JsonSchema>;

/** Also ends a schema that refers to itself. */
const MAX_DEPTH = 5;

const refName = (schema: JsonSchema): string | undefined => schema.$ref?.split("/").at(-1);
const alternatives = (schema: JsonSchema): JsonSchema[] => schema.anyOf ?? schema.oneOf ?? [];

function typeName(schema: JsonSchema): string {
  const name = refName(schema);
  if (name !== undefined) return name;
  if (schema.allOf) return schema.allOf.map(typeName).join(" & ");
  if (alternatives(schema).length > 0) return alternatives(schema).map(typeName).join(" | ");
  const values = schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
  if (values) return values.map((value) => JSON.stringify(value)).join(" | ");
  const types = [schema.type ?? "any"].flat();
  return types
    .map((type) =>
      type === "array" ? `list of ${typeName(schema.items ?? {})}` : type === "string" ? (schema.format ?? type) : type,
    )
    .join(" | ");
}

interface Property {
  name: string;
  schema: JsonSchema;
  required: boolean;
}

function propertiesOf(schema: JsonSchema, named: NamedSchemas, depth: number): Property[] {
  if (depth > MAX_DEPTH * 2) return [];
  const parts = [named[refName(schema) ?? ""], schema.items, ...(schema.allOf ?? []), ...alternatives(schema)];
  return [
    ...parts.flatMap((part) => (part ? propertiesOf(part, named, depth + 1) : [])),
    ...Object.entries(schema.properties ?? {}).map(([name, property]) => ({
      name,
      schema: property,
      required: schema.required?.includes(name) ?? false,
    })),
  ];
}

interface OutlineProps {
  schema: JsonSchema;
  named?: NamedSchemas;
  depth?: number;
}

export function SchemaOutline({ schema: parent, named = {}, depth = 0 }: OutlineProps): ReactNode {
  const properties = depth > MAX_DEPTH ? [] : propertiesOf(parent, named, 0);
  if (properties.length === 0)
    return depth === 0 && <p className="muted small">{parent.description ?? typeName(parent)}</p>;
  return (
    <ul className="schema small">
      {properties.map(({ name, schema, required }, index) => (
        <li key={index} className="wrap">
          <code>
            <strong>
              {name}
              {!required && "?"}
            </strong>
          </code>{" "}
          <code className="muted">
            {typeName(schema)}
            {schema.default !== undefined && ` = ${JSON.stringify(schema.default)}`}
          </code>
          {schema.description && <p>{schema.description}</p>}
          <SchemaOutline schema={schema} named={named} depth={depth + 1} />
        </li>
      ))}
    </ul>
  );
}
