// Stand-ins for D1 and the queue that count, and hand every call on to the real one.
import { gauges, usage, whileBusy } from "./counters.ts";

type User = "worker" | "object";

function meterDatabase(db: D1Database, user: User): object {
  const reals = new WeakMap<object, D1PreparedStatement>();

  const batch = (statements: D1PreparedStatement[]): Promise<D1Result[]> =>
    whileBusy(async () => {
      const begin = Date.now();
      const results = await db.batch(statements);
      // An object writes history after its alarm has returned, and pays for that time too.
      if (user === "object") usage.objectMs += Date.now() - begin;
      for (const { meta } of results) {
        usage.d1RowsRead += meta.rows_read;
        usage.d1RowsWritten += meta.rows_written;
        gauges.d1Bytes = meta.size_after;
      }
      return results;
    });

  function meterStatement(real: D1PreparedStatement): object {
    const all = async (): Promise<D1Result | undefined> => (await batch([real]))[0];
    const statement = {
      bind: (...values: unknown[]) => meterStatement(real.bind(...values)),
      all,
      run: all,
      // `raw` reports no counts. Only reads use it, so running it twice is harmless.
      raw: () => all().then(() => real.raw()),
    };
    reals.set(statement, real);
    return statement;
  }

  return {
    prepare: (text: string) => meterStatement(db.prepare(text)),
    batch: (statements: object[]) => batch(statements.flatMap((statement) => reals.get(statement) ?? [])),
  };
}

/** The write and the delete are counted here, and each read where the message is delivered. */
function meterQueue(queue: Queue): object {
  function noteSent(messages: number): void {
    usage.queueOperations += 2 * messages;
    gauges.busy += messages;
  }
  return {
    send(body: unknown, options?: QueueSendOptions) {
      noteSent(1);
      return queue.send(body, options);
    },
    sendBatch(messages: MessageSendRequest[], options?: QueueSendBatchOptions) {
      noteSent(messages.length);
      return queue.sendBatch(messages, options);
    },
  };
}

const copies: Partial<Record<User, object>> = {};

/** The same object each time, since Bide keeps some things by its `env`. */
export function meterEnv<Env extends object>(env: Env, user: User): Env {
  const { BIDE_DB, BIDE_QUEUE } = env as { BIDE_DB: D1Database; BIDE_QUEUE: Queue };
  return (copies[user] ??= {
    ...env,
    BIDE_DB: meterDatabase(BIDE_DB, user),
    BIDE_QUEUE: meterQueue(BIDE_QUEUE),
  }) as Env;
}
