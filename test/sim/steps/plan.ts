// What a seed of the steps workload consists of: DAGs that call each other, and a small program for each task.
import type { Random } from "../random.ts";

/** Each calls only those after it. */
const callers = ["top", "middle", "bottom"] as const;
/** The DAG that `waitForRun` waits for. */
export const FEED = "feed";
export const FEED_DATES = [Date.UTC(2020, 0, 1), Date.UTC(2020, 0, 2)];
export const STATE_KEY = "updates";

export type Op = { name: string } & (
  | { kind: "step" | "poll" | "mayThrow" }
  | { kind: "sleep"; seconds: number }
  /** A patient one waits until the operator answers, after the storm. */
  | { kind: "event"; byUrl: boolean; isPatient: boolean }
  | { kind: "call"; dagId: string; waits: boolean; passesValues: boolean }
  | { kind: "run"; logicalDate: number; isPatient: boolean }
  | { kind: "update"; inStep: boolean }
  /** A step that only every other deploy has. */
  | { kind: "extra"; parity: number }
  | { kind: "all" | "race"; branches: Op[][] }
  | { kind: "catch"; body: Op[]; handler: Op[]; rethrows: boolean }
);

export interface TaskPlan {
  id: string;
  role: "list" | "setup" | "work" | "teardown";
  after: string[];
  each?: string;
  /** Of `after` and `each`. */
  settled: string[];
  program: Op[];
  failRate: number;
  retries: number;
  deadline?: number;
  concurrency?: number;
  pooled: boolean;
  circuit?: "wait" | "skip" | "fail";
}

export interface DagPlan {
  id: string;
  tasks: TaskPlan[];
  maxActiveRuns?: number;
  timeout?: number;
}

export interface Plan {
  dags: DagPlan[];
  slots: number;
  maxRunners: number;
  leaseTimeout: number;
}

const simple = ["step", "sleep", "poll", "event", "call", "run", "mayThrow"] as const;
const compound = ["all", "race", "catch"] as const;
/** Branches that updated one key side by side would lose updates by their own fault. */
const outermost = ["update", "extra"] as const;
const kinds = [...simple, ...compound, ...outermost];

function drawProgram(random: Random, habits: Op["kind"][], callees: string[]): Op[] {
  let serial = 0;
  // A race with code that waits for no step has no winner to keep.
  const series = (most: number, depth: number): Op[] =>
    random
      .times(1, most, () => draw(depth))
      .map((op, at) => (op.kind === "mayThrow" && depth > 0 && at === 0 ? { ...op, kind: "step" } : op));

  function draw(depth: number): Op {
    const name = `s${serial++}`;
    const allowed: readonly string[] = [kinds, [...simple, ...compound], simple][depth]!;
    const kind = random.pick(habits.filter((each) => allowed.includes(each)));
    switch (kind) {
      case "step":
      case "poll":
      case "mayThrow":
        return { name, kind };
      case "sleep":
        return { name, kind, seconds: random.pick([0, 1, 5, 30]) };
      case "event":
        return { name, kind, byUrl: random.chance(0.6), isPatient: random.chance(0.5) };
      case "call":
        if (callees.length === 0) return { name, kind: "step" };
        return { name, kind, dagId: random.pick(callees), waits: random.chance(0.7), passesValues: random.chance(0.3) };
      case "run":
        return { name, kind, logicalDate: random.pick(FEED_DATES), isPatient: random.chance(0.5) };
      case "update":
        return { name, kind, inStep: random.chance(0.4) };
      case "extra":
        return { name, kind, parity: random.int(0, 1) };
      case "all":
      case "race":
        return { name, kind, branches: random.times(2, 2 + Number(random.chance(0.2)), () => series(2, depth + 1)) };
      case "catch": {
        const [body, handler, rethrows] = [series(2, depth + 1), series(1, 2), random.chance(0.5)];
        // Code that throws the error again has mostly cleaned up first.
        if (rethrows) handler.unshift({ name: `${name}clean`, kind: "step" });
        return { name, kind, body, handler, rethrows };
      }
    }
  }
  return series(4, 0);
}

function drawTasks(random: Random, habits: Op["kind"][], callees: string[], isTop: boolean): TaskPlan[] {
  const tasks: TaskPlan[] = [];
  let calls = 0;
  const add = (role: TaskPlan["role"], after: string[], each?: string): void => {
    // Calls multiply, so few tasks of a DAG make any.
    const program = drawProgram(random, habits, calls < 1 ? callees : []);
    calls += Number(JSON.stringify(program).includes('"call"'));
    const mayBeSettled = role === "work" ? [...after, each ?? []].flat() : [];
    tasks.push({
      id: role === "work" ? `work${tasks.length}` : role,
      role,
      after,
      each,
      settled: mayBeSettled.filter((id) => id.startsWith("work") && random.chance(0.4)),
      program:
        role === "work" || random.chance(0.3) ? program : random.times(0, 1, () => ({ name: "s", kind: "step" })),
      failRate: random.pick([0, 0.1, 0.3]),
      retries: random.int(0, 3),
      deadline: random.maybe(0.05, () => 40),
      concurrency: random.maybe(0.2, () => random.int(1, 2)),
      pooled: random.chance(0.2),
      circuit: random.maybe(0.12, () => random.pick(["wait", "skip", "fail"] as const)),
    });
  };
  const hasPair = random.chance(isTop ? 0.4 : 0.15);
  if (hasPair) add("setup", []);
  if (random.chance(isTop ? 0.4 : 0.1)) add("list", []);
  random.times(1, isTop ? 3 : 1 + Number(random.chance(0.3)), () => {
    const lists = tasks.filter(({ role, each }) => role === "list" || each);
    const each = lists.length > 0 && random.chance(0.6) ? random.pick(lists).id : undefined;
    const after = tasks.filter(({ id, role }) => id !== each && random.chance(role === "setup" ? 0.8 : 0.4));
    add(
      "work",
      after.map(({ id }) => id),
      each,
    );
  });
  if (hasPair) add("teardown", [tasks.at(-1)!.id]);
  return tasks;
}

export function drawPlan(random: Random): Plan {
  // Each seed has only some kinds of step, so that those meet each other often.
  const habits = ["step" as const, ...kinds.filter(() => random.chance(0.5))];
  const dags = callers.map((id, at) => ({
    id,
    tasks: drawTasks(random, habits, callers.slice(at + 1), at === 0),
    maxActiveRuns: random.maybe(0.15, () => random.int(1, 2)),
    timeout: random.maybe(0.1, () => 45),
  }));
  return {
    dags: [...dags, { id: FEED, tasks: drawTasks(random, ["step"], [], false) }],
    slots: random.int(1, 3),
    maxRunners: random.pick([0, 2, 64]),
    leaseTimeout: random.pick([6, 30]),
  };
}

/** The tasks that this one follows, at any distance. */
export function ancestorsOf({ tasks }: DagPlan, task: TaskPlan): Set<string> {
  const upstreamOf = ({ after, each, role }: TaskPlan) =>
    [after, each ?? [], role === "teardown" ? "setup" : []].flat();
  const found = new Set(upstreamOf(task));
  for (const id of found) for (const further of upstreamOf(tasks.find((each) => each.id === id)!)) found.add(further);
  return found;
}
