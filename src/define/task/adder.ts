import { limits } from "../../contract/limits.ts";
import type { TaskKind } from "../../contract/spec.ts";
import type { DagDefinition } from "../definition.ts";
import { DefinitionError } from "../errors.ts";
import type { Task } from "../handles.ts";
import { name, readOptions } from "../options/kinds.ts";
import { linksOf, wiringOf } from "./links.ts";
import { type Defaults, optionsByKind } from "./options.ts";
import { resolveTask } from "./resolve.ts";

export const dagPlace = (dagId: string): string => `DAG "${dagId}"`;
export const taskPlace = (dagId: string, taskId: string): string => `${dagPlace(dagId)}, task "${taskId}"`;

/** Adds tasks to a DAG. A task can name only earlier ones as upstream, so the graph cannot have a cycle. */
export function taskAdder(
  dag: DagDefinition,
  defaults: Defaults,
): (kind: TaskKind, id: string, options: unknown) => Task {
  const { id: dagId, tasks } = dag.spec;
  const positions = new Map<Task, number>();
  let edges = 0;

  return (kind, id, options) => {
    const where = taskPlace(dagId, readOptions(dagPlace(dagId), name, id, ["taskId"]));
    const refuse = (problem: string): DefinitionError => new DefinitionError(where, problem);
    if (Object.isFrozen(tasks))
      throw refuse("it is added after the DAG was given to a scheduler. Define it before that.");
    if (dag.tasks.has(id)) throw refuse("the DAG already has a task with this id. Give one of them another.");
    if (tasks.length >= limits.tasksPerDag) {
      throw refuse(
        `it is task ${tasks.length + 1}, and the limit is ${limits.tasksPerDag}. Map over a list with each, or split the DAG.`,
      );
    }
    const given = readOptions(where, optionsByKind[kind], options);

    if (given.itemKey && !given.each)
      throw refuse("itemKey is for the items of a mapped task. Add each, or remove it.");

    const positionOf = (upstream: Task): number => {
      const position = positions.get(upstream);
      if (position !== undefined) return position;
      throw refuse(
        `its upstream task "${upstream.id}" belongs to another DAG, "${upstream.dagId}". Join DAGs with an asset, or with step.call().`,
      );
    };
    const links = linksOf(tasks, given, positionOf, refuse);
    const { upstream } = links;
    if (edges + upstream.length > limits.edgesPerDag) {
      throw refuse(
        `it brings the DAG to ${edges + upstream.length} edges, and the limit is ${limits.edgesPerDag}. Join wide layers through one task.`,
      );
    }

    const definition = resolveTask(where, { id, kind, ...links }, given, defaults);
    if (upstream.length > 0) definition.spec.wiring = wiringOf(tasks, links);
    const task: Task = { id, dagId };
    edges += upstream.length;
    positions.set(task, tasks.length);
    tasks.push(definition.spec);
    dag.tasks.set(id, definition);
    return task;
  };
}
