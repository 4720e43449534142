// Holds the virtual clock while users' code does real work, such as a fetch to a local server.
import type { AlertChannel, Around, DagDefinition, TaskContext, TaskDefinition } from "../define/definition.ts";
import { createAsyncContext } from "../consumer/steps/async-context.ts";
import { currentProcess } from "./platform/process.ts";

export type TaskCode = (context: TaskContext) => unknown;

type Code = (context: never, ...rest: never[]) => unknown;

type Method = (...given: unknown[]) => unknown;

// Taken now, so that a test which fakes its own timers does not fake these.
const { setTimeout: realSetTimeout, clearTimeout: realClearTimeout } = globalThis as unknown as {
  setTimeout: (fire: () => void, delayMs: number) => unknown;
  clearTimeout: (timer: unknown) => void;
};

/** What is under way in the code that was given one signal. */
interface Activity {
  signal: AbortSignal;
  calls: Set<object>;
  sleeps: number;
  /** Steps that the code has asked for and not got, and those of them whose own code is running. */
  steps: number;
  stepCalls: Set<object>;
}

const holdsClock = ({ signal, calls, sleeps, steps, stepCalls }: Activity): boolean =>
  (stepCalls.size > sleeps || (calls.size > 0 && sleeps + steps === 0)) && !signal.aborted;

const callingContext = createAsyncContext<{ signal: AbortSignal }>();

/** The signal of the users' code that is running, also after an await. */
export const currentSignal = (): AbortSignal | undefined => callingContext.getStore()?.signal;

export class UserCode {
  /** By "dagId/taskId". */
  readonly replacements = new Map<string, TaskCode>();
  readonly #patienceMs: number;
  readonly #onExecution: () => void;
  readonly #activities = new WeakMap<AbortSignal, Activity>();
  /** Those that may hold the clock. The rest are left out, so that a step costs no more beside 10,000 sleepers. */
  readonly #awake = new Set<Activity>();
  #changed: () => void = () => {};

  constructor(patienceMs: number, onExecution: () => void) {
    this.#onExecution = onExecution;
    this.#patienceMs = patienceMs;
  }

  /** A copy of the DAG whose code is watched and can be replaced. The user's own DAG is not touched. */
  watchDag(dag: DagDefinition): DagDefinition {
    const tasks = [...dag.tasks].map(([id, task]) => [id, this.#watchTask(`${dag.spec.id}/${id}`, task)] as const);
    return {
      ...dag,
      tasks: new Map(tasks),
      callbacks: this.#watchAll(dag.callbacks),
      around: this.watchAround(dag.around),
    };
  }

  watchAround(around: Around | undefined): Around | undefined {
    return around && this.#watch(around);
  }

  watchChannel(channel: AlertChannel): AlertChannel {
    return (alert, context) => this.#watch((given: typeof context) => channel(alert, given))(context);
  }

  /** While `sleep` lasts, the code that was given `signal` waits for the virtual clock and does not hold it. */
  async whileAsleep<Result>(signal: AbortSignal, sleep: Promise<Result>): Promise<Result> {
    const activity = this.#activityOf(signal);
    activity.sleeps++;
    this.#changed();
    return sleep.finally(() => {
      activity.sleeps--;
      this.#awake.add(activity);
    });
  }

  isBusy(): boolean {
    for (const activity of this.#awake) {
      if (holdsClock(activity)) return true;
      this.#awake.delete(activity);
    }
    return false;
  }

  /** Resolves when some call ends. If none does within the patience, they all count as hanging and hold nothing. */
  async nextChange(): Promise<void> {
    const changed = new Promise<void>((resolve) => (this.#changed = resolve));
    const timer = realSetTimeout(() => {
      for (const { calls, stepCalls } of this.#awake) for (const each of [calls, stepCalls]) each.clear();
      this.#changed();
    }, this.#patienceMs);
    await changed;
    realClearTimeout(timer);
  }

  #activityOf(signal: AbortSignal): Activity {
    const activity = this.#activities.get(signal) ?? {
      signal,
      calls: new Set(),
      sleeps: 0,
      steps: 0,
      stepCalls: new Set(),
    };
    this.#activities.set(signal, activity);
    return activity;
  }

  #watchTask(key: string, task: TaskDefinition): TaskDefinition {
    const { run, when, decide, circuitKey } = task;
    const execute = (context: TaskContext): unknown => {
      this.#onExecution();
      this.#watchSteps(context);
      return (this.replacements.get(key) ?? run)?.(context);
    };
    return {
      ...task,
      run: run && this.#watch(execute),
      when: when && this.#watch(when),
      decide: decide && this.#watch(decide),
      circuitKey: circuitKey && this.#watch(circuitKey),
      callbacks: this.#watchAll(task.callbacks),
    };
  }

  /** Code that waits for a step leaves the clock to the scheduler. */
  #watchSteps(context: TaskContext): void {
    const activity = (): Activity => this.#activityOf(context.signal);
    const watched =
      (method: Method): Method =>
      (...given) => {
        const result = method(
          ...given.map((each) => (typeof each === "function" ? this.#watch(each as Code, "stepCalls") : each)),
        );
        if (!(result instanceof Promise)) return result;
        const waiting = activity();
        const got = (): void => {
          waiting.steps--;
          this.#awake.add(waiting);
        };
        waiting.steps++;
        result.then(got, got);
        this.#changed();
        return result;
      };
    for (const name of ["step", "state"] as const) {
      const make = Object.getOwnPropertyDescriptor(context, name)?.get?.bind(context) as () => Method;
      const get = (): object => {
        const own = make();
        const methods = Object.entries(own).map(([key, method]) => [key, watched(method as Method)]);
        return Object.assign(name === "step" ? watched(own) : {}, Object.fromEntries(methods)) as object;
      };
      Object.defineProperty(context, name, { get });
    }
  }

  #watchAll<Callbacks extends Record<string, Code>>(callbacks: Callbacks): Callbacks {
    return Object.fromEntries(Object.entries(callbacks).map(([name, code]) => [name, this.#watch(code)])) as Callbacks;
  }

  #watch<Watched extends Code>(code: Watched, among: "calls" | "stepCalls" = "calls"): Watched {
    const watched = (context: { signal: AbortSignal }, ...rest: never[]): unknown => {
      // A kill cannot stop the microtasks that an invocation had already queued.
      if (currentProcess()?.alive === false) return new Promise(() => {});
      const result = callingContext.run(context, () => code(context as never, ...rest));
      if (typeof (result as PromiseLike<unknown> | undefined)?.then !== "function") return result;
      const activity = this.#activityOf(context.signal);
      const call = {};
      activity[among].add(call);
      this.#awake.add(activity);
      return Promise.resolve(result).finally(() => {
        activity[among].delete(call);
        this.#changed();
      });
    };
    return watched as unknown as Watched;
  }
}
