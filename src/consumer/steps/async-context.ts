/** A value that follows code across its awaits. */
export interface AsyncContext<Value> {
  run<Result>(value: Value, action: () => Result): Result;
  getStore(): Value | undefined;
}

// The source is checked against the types of Workers, which do not know Node's modules.
declare const process: {
  getBuiltinModule(id: "node:async_hooks"): { AsyncLocalStorage: new <Value>() => AsyncContext<Value> };
};

export const createAsyncContext = <Value>(): AsyncContext<Value> =>
  new (process.getBuiltinModule("node:async_hooks").AsyncLocalStorage)<Value>();
