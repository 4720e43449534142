// The model of one run: what each instance holds, and where that came from. Nothing enters it unexplained.
import type { InstanceRef, InstanceView } from "../../../../src/contract/views/instance.ts";
import type { GraphTask, RunView } from "../../../../src/contract/views/run.ts";
import type { Execution } from "./task-code.ts";

/** A success. */
export interface Holding extends InstanceRef {
  value: unknown;
  /** It was marked with no output, or it is a map with such an item. */
  unreadable?: boolean;
  /** The successes that it was computed from. */
  from: Holding[];
  execution?: Execution;
  event?: SentEvent;
  marked?: boolean;
}

export interface SentEvent {
  taskId: string;
  value: unknown;
  url?: string;
  /** Its wait had not begun. */
  early: boolean;
  /** Its wait has succeeded with it. */
  taken?: boolean;
  /** The repair since which it must not count. */
  withdrawnBy?: string;
}

/** The public views of a run at one moment. */
export interface Look {
  run: RunView;
  graph: GraphTask[];
  /** Every task, and every item of a mapped one. */
  instances: InstanceView[];
}

export const whole = (taskId: string): InstanceRef => ({ taskId, mapIndex: -1 });
export const label = ({ taskId, mapIndex }: InstanceRef): string => (mapIndex < 0 ? taskId : `${taskId}[${mapIndex}]`);
export const refOf = ({ task, index }: Execution): InstanceRef => ({ taskId: task.id, mapIndex: index });

/** A task stands also for its items. */
export const covers = (refs: InstanceRef[], { taskId, mapIndex }: InstanceRef): boolean =>
  refs.some((ref) => ref.taskId === taskId && (ref.mapIndex < 0 || ref.mapIndex === mapIndex));

export class Ledger {
  readonly batch: string;
  readonly executions: Execution[];
  /** The version that was deployed when the run began. */
  readonly firstVersion: number;
  /** The deleted runs that had its id. */
  readonly forerunners: Ledger[] = [];
  readonly holdings = new Map<string, Holding>();
  readonly events: SentEvent[] = [];
  /** URLs whose makers have been cleared. */
  readonly deadUrls = new Set<string>();
  /** Tasks of which an instance was at some time marked success with no output. */
  readonly everUnreadable = new Set<string>();
  look: Look;
  readonly #resetAtStep = new Map<string, number>();

  constructor(batch: string, executions: Execution[], firstVersion: number, run: RunView) {
    this.batch = batch;
    this.executions = executions;
    this.firstVersion = firstVersion;
    this.look = { run, graph: [], instances: [] };
  }

  held(ref: InstanceRef): Holding | undefined {
    return this.holdings.get(label(ref));
  }

  hold(holding: Holding): void {
    this.holdings.set(label(holding), holding);
  }

  shown({ taskId, mapIndex }: InstanceRef): InstanceView | undefined {
    return this.look.instances.find((view) => view.taskId === taskId && view.mapIndex === mapIndex);
  }

  itemsShown(taskId: string): InstanceView[] {
    return this.look.instances.filter((view) => view.taskId === taskId && view.mapIndex >= 0);
  }

  /** What a map over this task has at each place. A place is empty while it has nothing to give. */
  itemsOf(taskId: string): ({ value: unknown; from: Holding[] } | undefined)[] {
    const holding = this.held(whole(taskId));
    if (holding && (holding.marked || holding.execution)) {
      return Array.isArray(holding.value) ? holding.value.map((value: unknown) => ({ value, from: [holding] })) : [];
    }
    return this.itemsShown(taskId).map((view) => {
      const item = this.held(view);
      if (item) return item.unreadable ? undefined : { value: item.value, from: [item] };
      return view.state === "skipped" ? { value: null, from: [] } : undefined;
    });
  }

  /** An item takes its task's outcome with it. */
  reset(ref: InstanceRef, step: number): void {
    this.#resetAtStep.set(label(ref), step);
    for (const [name, holding] of this.holdings) if (covers([ref], holding)) this.holdings.delete(name);
    this.holdings.delete(ref.taskId);
  }

  /** The executions that began since the instance was last reset. Only these may count. */
  currentExecutions(ref: InstanceRef): Execution[] {
    const since = Math.max(this.#resetAtStep.get(label(ref)) ?? 0, this.#resetAtStep.get(ref.taskId) ?? 0);
    return this.executions.filter(
      ({ task, index, step }) => task.id === ref.taskId && index === ref.mapIndex && step > since,
    );
  }

  /** The tasks that this one follows, at any distance, in the run's graph. */
  ancestorsOf(taskId: string): Set<string> {
    const upstreamOf = (id: string) => this.look.graph.find((task) => task.taskId === id)?.upstream ?? [];
    const ancestors = new Set(upstreamOf(taskId));
    for (const id of ancestors) for (const further of upstreamOf(id)) ancestors.add(further);
    return ancestors;
  }
}
