/** A variable's or secret's text without the line end that a pasted value brings, or undefined if it is blank. */
export function readVariable(env: object, name: string): string | undefined {
  const value: unknown = Reflect.get(env, name);
  return (typeof value === "string" && value.trim()) || undefined;
}

/** Remembers what `derive` works out from a Worker's bindings, which do not change while its isolate lives. */
export function perEnv<Value>(derive: (env: object) => Value): (env: object) => Value {
  const known = new WeakMap<object, Value>();
  return (env) => {
    if (!known.has(env)) known.set(env, derive(env));
    return known.get(env) as Value;
  };
}
