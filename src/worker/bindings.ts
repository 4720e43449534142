import type { Place } from "../define/scheduler/place.ts";
import { messageOf } from "../engine/kernel/values/thrown.ts";

export function bound<Binding>(env: object, name: string, kind: string, section: string): Binding {
  const binding = Reflect.get(env, name) as Binding | undefined;
  if (!binding) throw new Error(`No ${kind} is bound as ${name}. Add it under ${section} in wrangler.toml.`);
  return binding;
}

function namespaceOf(env: object, binding: string, { jurisdiction }: Place): DurableObjectNamespace {
  const namespace = bound<DurableObjectNamespace>(env, binding, "Durable Object", "[durable_objects]");
  try {
    return jurisdiction ? namespace.jurisdiction(jurisdiction) : namespace;
  } catch (error) {
    // Under `wrangler dev` there is only one place.
    if (messageOf(error).includes("not implemented in workerd")) return namespace;
    throw error;
  }
}

export const stubOf = <Stub>(env: object, binding: string, name: string, place: Place): Stub =>
  namespaceOf(env, binding, place).getByName(name, { locationHint: place.locationHint }) as Stub;
