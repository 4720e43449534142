// A step's schema exists only while its task's code runs. Its outline is stored, so that a sender can be refused at once.
import { z } from "zod";

type Def = { type: string; coerce?: boolean; checks?: { _zod: { def: { check: string } } }[] };

/** An outline is stored with its wait, so a very large one is left out. */
const LONGEST = 16_000;

/** What JSON Schema would judge more strictly than the schema does is left to the schema itself. */
function loosen({ zodSchema, jsonSchema }: { zodSchema: z.core.$ZodType; jsonSchema: Record<string, unknown> }): void {
  const { type, coerce, checks = [] } = zodSchema._zod.def as Def;
  const takesMore = coerce ?? (type === "catch" || checks.some(({ _zod }) => _zod.def.check === "overwrite"));
  const isPreprocessed = zodSchema instanceof z.ZodPipe && zodSchema.in instanceof z.ZodTransform;
  const dropped = takesMore || isPreprocessed ? Object.keys(jsonSchema) : ["pattern", "format", "multipleOf"];
  if (jsonSchema.oneOf) jsonSchema.anyOf = jsonSchema.oneOf;
  for (const name of [...dropped, "oneOf"]) delete jsonSchema[name];
}

export function outlineOf(schema: z.ZodType): Record<string, unknown> | undefined {
  const outline = z.toJSONSchema(schema, { io: "input", unrepresentable: "any", override: loosen });
  return JSON.stringify(outline).length > LONGEST ? undefined : { ...outline };
}

export const schemaOf = (outline: Record<string, unknown>): z.ZodType => z.fromJSONSchema(outline);
