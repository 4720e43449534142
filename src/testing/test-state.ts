import { allItems, type Operator } from "./operator.ts";

/** A DAG's state in a test kit. */
export interface TestState {
  get<Value = unknown>(key: string): Promise<Value | undefined>;
  set(key: string, value: unknown): Promise<void>;
  delete(key: string): Promise<void>;
  /** Every key, with its value. */
  all(): Promise<Record<string, unknown>>;
}

export const testState = ({ ask }: Operator, dagId: string): TestState => ({
  async get<Value>(key: string) {
    const { items } = await ask("listState", { dagId, query: { prefix: key, limit: 1 } });
    return items.find((entry) => entry.key === key)?.value as Value | undefined;
  },
  async set(key, value) {
    await ask("setState", { dagId, key, body: { value } });
  },
  delete: (key) => ask("deleteState", { dagId, key }),
  async all() {
    const entries = await allItems((query) => ask("listState", { dagId, query }));
    return Object.fromEntries(entries.map(({ key, value }) => [key, value]));
  },
});
