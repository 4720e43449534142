// A jurisdiction is part of an object's id. Under another, each name would lead to an empty object, and Bide would
// start afresh beside objects that go on running. So an empty object takes no call until it knows that it belongs.
import type { Definitions } from "../../define/definition.ts";
import type { Place } from "../../define/scheduler/place.ts";
import { SYSTEM_DAG } from "../../engine/kernel/names.ts";
import { stubOf } from "../bindings.ts";

/** The DagObject that remembers the jurisdiction, and holds nothing else. It is in none, so that it is always found. */
const REGISTER = "$jurisdiction";
const KEY = "jurisdiction";
const NONE = "";
/** Within an invocation's 1,000 calls to objects. */
const MOST_DAGS_ASKED = 500;

interface Stub {
  claimJurisdiction(wanted: string): Promise<string>;
  isEmpty(): Promise<boolean>;
}

/** An object keeps to its own jurisdiction, so work that is under way goes on if a deploy asks for another. */
export const placeOf = ({ id }: DurableObjectState, { locationHint }: Place): Place => ({
  locationHint,
  jurisdiction: id.jurisdiction as Place["jurisdiction"],
});

export const isEmpty = ({ storage }: DurableObjectState): boolean => [...storage.kv.list({ limit: 1 })].length === 0;

/** The register's side. The first claim stands, and the answer is the one that stands. */
export async function claimJurisdiction(
  { storage: { kv } }: DurableObjectState,
  env: object,
  { dags }: Definitions,
  wanted: string,
): Promise<string> {
  if (kv.get(KEY) === undefined) {
    // Objects that were filled before there was a register have made no claim.
    const names = wanted === NONE ? [] : [SYSTEM_DAG, ...dags.keys()].slice(0, MOST_DAGS_ASKED);
    const empty = await Promise.all(names.map((name) => stubOf<Stub>(env, "BIDE_DAG", name, {}).isEmpty()));
    if (kv.get(KEY) === undefined) kv.put(KEY, empty.every(Boolean) ? wanted : NONE);
  }
  return kv.get<string>(KEY) ?? NONE;
}

function wrongJurisdiction(wanted: string, standing: string): Error {
  const words = (jurisdiction: string): string =>
    jurisdiction === NONE ? "no jurisdiction" : `the jurisdiction "${jurisdiction}"`;
  const mend = standing === NONE ? "Remove the option jurisdiction" : `Set jurisdiction: "${standing}"`;
  return new Error(
    `createScheduler() asks for ${words(wanted)}, but this deployment's objects are stored with ${words(standing)} and cannot move. ` +
      `${mend}, or deploy a Worker with a new name, queue and database.`,
  );
}

/** What the register told this isolate. It never changes. */
const standingFor = new WeakMap<Definitions, string>();

/** Rejects in an empty object that is not where the deployment's objects are. */
export async function requireJurisdiction(
  ctx: DurableObjectState,
  env: object,
  definitions: Definitions,
): Promise<void> {
  const own = ctx.id.jurisdiction ?? NONE;
  if (standingFor.get(definitions) === own || !isEmpty(ctx)) return;
  const { locationHint } = definitions.place;
  const standing =
    standingFor.get(definitions) ??
    (await stubOf<Stub>(env, "BIDE_DAG", REGISTER, { locationHint }).claimJurisdiction(own));
  standingFor.set(definitions, standing);
  if (standing !== own) throw wrongJurisdiction(own, standing);
}
