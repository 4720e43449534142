// An object that only writes rows of 100 KB: what the platform's storage takes without Bide.
import { DurableObject } from "cloudflare:workers";

const ROWS_A_COMMIT = 40;

class Bare extends DurableObject {
  write(name: string, from: number, values: string[]): void {
    const { storage } = this.ctx;
    storage.transactionSync(() => {
      for (const [at, value] of values.entries()) storage.kv.put(`${name}/${from + at}`, value);
    });
  }
}

export { Bare as DagObject, Bare as RunnerObject, Bare as TaskObject };

export default {
  async fetch(request: Request, env: { BIDE_DAG: DurableObjectNamespace<Bare> }): Promise<Response> {
    const rows = Number(new URL(request.url).searchParams.get("rows"));
    const name = crypto.randomUUID();
    for (let from = 0; from < rows; from += ROWS_A_COMMIT) {
      const length = Math.min(ROWS_A_COMMIT, rows - from);
      const values = Array.from({ length }, (_, at) => JSON.stringify(String(from + at).padEnd(100_000, "o")));
      await env.BIDE_DAG.getByName("bare").write(name, from, values);
    }
    return new Response();
  },
};
