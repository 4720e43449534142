// Counts a Durable Object's requests, time and rows, from outside its class.
import { meterEnv } from "./bindings.ts";
import { gauges, type ObjectGauges, usage, whileBusy } from "./counters.ts";

type Method = (...parameters: unknown[]) => unknown;
export type ObjectClass = new (ctx: DurableObjectState, env: never) => object;

/** Makes `target[name]` pass its result through `note`. */
function tap(target: object, name: string, note: (result: unknown, first: unknown) => unknown): void {
  const real = (Reflect.get(target, name) as Method).bind(target);
  Reflect.set(target, name, (...parameters: unknown[]) => note(real(...parameters), parameters[0]));
}

function* countRead(rows: Iterable<unknown>): Iterable<unknown> {
  for (const row of rows) {
    usage.objectRowsRead++;
    yield row;
  }
}

function meterStorage(storage: DurableObjectStorage, object: ObjectGauges): void {
  const counting = (meter: "objectRowsRead" | "objectRowsWritten") => (result: unknown) => {
    usage[meter]++;
    return result;
  };
  const written = counting("objectRowsWritten");
  tap(storage.kv, "get", counting("objectRowsRead"));
  tap(storage.kv, "list", (rows) => countRead(rows as Iterable<unknown>));
  tap(storage.kv, "put", written);
  tap(storage.kv, "delete", written);
  tap(storage, "getAlarm", counting("objectRowsRead"));
  for (const name of ["setAlarm", "deleteAlarm", "deleteAll"]) {
    tap(storage, name, (result, time) => {
      object.alarmMs = name === "setAlarm" ? Number(time) : undefined;
      return written(result);
    });
  }
  tap(storage.sql, "exec", () => {
    throw new Error("The meter counts an object's KV calls, and this object runs SQL. Teach bench/meter to count it.");
  });
}

class ObjectMeter {
  readonly #storage: DurableObjectStorage;
  readonly #gauges: ObjectGauges;
  #requests = 0;
  #since = 0;

  constructor({ id, storage }: DurableObjectState) {
    this.#storage = storage;
    this.#gauges = gauges.objects.get(id.toString()) ?? { bytes: 0 };
    gauges.objects.set(id.toString(), this.#gauges);
    meterStorage(storage, this.#gauges);
  }

  async request(name: string, action: () => unknown): Promise<unknown> {
    usage.objectRequests++;
    if (name === "alarm") this.#gauges.alarmMs = undefined;
    if (this.#requests++ === 0) this.#since = Date.now();
    try {
      return await whileBusy(action);
    } finally {
      if (--this.#requests === 0) {
        usage.objectMs += Date.now() - this.#since;
        this.#gauges.bytes = this.#storage.sql.databaseSize;
      }
    }
  }
}

function methodsOf(prototype: object | null): [string, Method][] {
  if (prototype === null || prototype === Object.prototype) return [];
  const own = Object.entries(Object.getOwnPropertyDescriptors(prototype)).flatMap(([name, { value }]) =>
    name !== "constructor" && typeof value === "function" ? [[name, value] as [string, Method]] : [],
  );
  return [...methodsOf(Object.getPrototypeOf(prototype) as object | null), ...own];
}

export function meterClass(Base: ObjectClass): ObjectClass {
  const meters = new WeakMap<object, ObjectMeter>();
  class Metered extends Base {
    constructor(ctx: DurableObjectState, env: never) {
      const meter = new ObjectMeter(ctx);
      super(ctx, meterEnv(env, "object"));
      meters.set(this, meter);
    }
  }
  for (const [name, method] of methodsOf(Base.prototype as object)) {
    Reflect.set(Metered.prototype, name, function (this: object, ...parameters: unknown[]) {
      return meters.get(this)?.request(name, () => method.apply(this, parameters));
    });
  }
  return Metered;
}
