import type { Command } from "commander";
import type { Circuit, CircuitEvent, CircuitState, OpenCircuitRequest, Replay } from "../../client/index.ts";
import { addApiCommand, collect, commaList, type OutputOptions } from "./shared/parts.ts";
import { connect } from "../connection/connect.ts";
import { type Columns, print, printTable, report } from "../terminal/output.ts";
import { counted, shortTime } from "../terminal/words.ts";

interface CircuitOptions extends OutputOptions {
  key?: string;
}

const circuitColumns: Columns<Circuit> = {
  DAG: (circuit) => circuit.dagId,
  TASK: (circuit) => circuit.taskId,
  KEY: (circuit) => circuit.key,
  STATE: (circuit) => circuit.state,
  FAILURES: (circuit) => `${circuit.failureCount}/${circuit.maxFailures}`,
  WAITING: (circuit) => circuit.waiting,
  "NEXT PROBE": (circuit) => shortTime(circuit.resetAfter),
  WHY: (circuit) => circuit.openedReason,
};

const eventColumns: Columns<CircuitEvent> = {
  AT: (each) => shortTime(each.at),
  EVENT: (each) => each.event,
  BY: (each) => each.actor,
  WHY: (each) => each.reason,
};

const printCircuits = (circuits: Circuit[]): void => printTable(circuits, circuitColumns, "No circuits.");

async function list(dagId: string | undefined, options: OutputOptions & { state?: CircuitState[] }): Promise<void> {
  const client = connect();
  const circuits = await collect((page) => client.listCircuits({ ...page, dagId, state: options.state }));
  report(options, circuits, () => printCircuits(circuits));
}

async function show(dagId: string, taskId: string, { key, json }: CircuitOptions): Promise<void> {
  const client = connect();
  const [circuit, { items: history }] = await Promise.all([
    client.getCircuit(dagId, taskId, { key }),
    client.listCircuitHistory(dagId, taskId, { key }),
  ]);
  report({ json }, { ...circuit, history }, () => {
    printCircuits([circuit]);
    print();
    printTable(history, eventColumns, "No history.");
  });
}

async function reset(dagId: string, taskId: string, { key, json }: CircuitOptions): Promise<void> {
  const circuit = await connect().resetCircuit(dagId, taskId, { key });
  report({ json }, circuit, () => printCircuits([circuit]));
}

async function open(
  dagId: string,
  taskId: string,
  { json, ...request }: CircuitOptions & OpenCircuitRequest,
): Promise<void> {
  const circuit = await connect().openCircuit(dagId, taskId, request);
  report({ json }, circuit, () => printCircuits([circuit]));
}

async function replay(dagId: string, taskId: string, { key, json }: CircuitOptions): Promise<void> {
  const client = connect();
  const all: Replay = { dagIds: [], runs: [], instances: 0, more: true };
  while (all.more) {
    const { dagIds, runs, instances, more } = await client.replayCircuit(dagId, taskId, { key });
    Object.assign(all, { dagIds, runs: all.runs.concat(runs), instances: all.instances + instances, more });
  }
  report({ json }, all, () => {
    print(`Running ${counted(all.instances, "skipped task instance")} again, in ${counted(all.runs.length, "run")}.`);
  });
}

export function addCircuitCommands(program: Command): void {
  const circuits = program.command("circuits").description("list, reset, open or replay circuit breakers");
  const addForOneCircuit = (name: string, description: string, exampleOptions = ""): Command =>
    addApiCommand(circuits, {
      usage: `${name} <dag> <task>`,
      description,
      examples: [`bide circuits ${name} billing extract${exampleOptions}`],
    }).option("--key <key>", "which circuit, when the task has one for each key");

  addApiCommand(circuits, {
    usage: "list [dag]",
    description: "list the circuits",
    examples: ["bide circuits", "bide circuits billing --state open,half_open"],
    isDefault: true,
  })
    .option("--state <states>", "one state, or several with commas between", commaList)
    .action(list);

  addForOneCircuit("show", "show a circuit and its latest history").action(show);
  addForOneCircuit("reset", "close a circuit and empty its count", " --key acme").action(reset);
  addForOneCircuit("open", "open a circuit by hand", ' --duration 2h --reason "maintenance"')
    .option("--duration <duration>", "until a probe may run (default: until it is reset)")
    .option("--until <time>", "the same, as an ISO 8601 time")
    .option("--reason <text>", "why")
    .action(open);
  addForOneCircuit("replay", "run again what the circuit skipped").action(replay);
}
