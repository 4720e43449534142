// The outside world that tasks call. Its answers and its records live in the test's process on either driver.
import { FailError, HttpError, type TaskContext } from "bide";

export class BusyError extends Error {
  override name = "BusyError";
}

export interface Call extends Partial<TaskContext> {
  /** On the scheduler's clock. */
  atMs: number;
}

export type Answer = (call: Call) => unknown;

export type Reply = { value: unknown } | { error: Pick<HttpError, "name" | "message" | "status" | "retryAfter"> };

/** Takes a call from where the task runs to `service.receive` in the test's process. */
export type Transport = (service: Service, call: Partial<TaskContext>) => Promise<Reply>;

export function down(): never {
  throw new Error("The service is down");
}

export function busy(): never {
  throw new BusyError("cluster full");
}

export function tooManyRequests(retryAfter: string): never {
  throw new HttpError({ status: 429, url: "", headers: new Headers({ "retry-after": retryAfter }) });
}

export class Service {
  readonly id: string;
  readonly calls: Call[] = [];
  /** The calls that are being kept waiting, oldest first. */
  readonly held: (Call & { release: () => void })[] = [];
  /** The most calls that were ever held at once. */
  peak = 0;
  answer: Answer;
  readonly #transport: Transport;
  #holds: (call: Call) => boolean = () => false;

  constructor(id: string, answer: Answer, transport: Transport) {
    this.id = id;
    this.answer = answer;
    this.#transport = transport;
  }

  /** For a task's `run`, or a callback. */
  readonly call = async (context: Partial<TaskContext>): Promise<unknown> => {
    const { runId, taskId, tryNumber, rescheduleCount, params, inputs, item, idempotencyKey } = context;
    const call = { runId, taskId, tryNumber, rescheduleCount, params, inputs, item, idempotencyKey };
    const reply = await this.#transport(this, call);
    if ("value" in reply) return reply.value;
    const { name, message, status, retryAfter } = reply.error;
    if (status) tooManyRequests(retryAfter ?? "");
    throw new ({ BusyError, FailError }[name] ?? Error)(message);
  };

  /** The run of each call so far. */
  get runIds() {
    return this.calls.map(({ runId }) => runId);
  }

  /** Keeps calls waiting until they are released. They are answered then. */
  hold(which: (call: Call) => boolean = () => true) {
    this.#holds = which;
    return this;
  }

  releaseAll() {
    this.#holds = () => false;
    while (this.held.length > 0) this.held[0]?.release();
  }

  async receive(call: Call): Promise<Reply> {
    this.calls.push(call);
    if (this.#holds(call)) await this.#wait(call);
    try {
      return { value: (await this.answer(call)) ?? null };
    } catch (thrown) {
      const { name, message, status, retryAfter } = thrown as HttpError;
      return { error: { name, message, status, retryAfter } };
    }
  }

  #wait(call: Call) {
    return new Promise<void>((resolve) => {
      const release = () => {
        this.held.splice(this.held.indexOf(held), 1);
        resolve();
      };
      const held = { ...call, release };
      this.peak = Math.max(this.peak, this.held.push(held));
    });
  }
}
