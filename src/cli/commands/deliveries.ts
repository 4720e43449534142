import { type Command, Option } from "commander";
import type { Problem } from "../../client/index.ts";
import { schemeNames, signWebhook } from "../../define/webhooks/schemes.ts";
import { addApiCommand, mapIndexOption, type OutputOptions } from "./shared/parts.ts";
import { accessHeaders, connect, reach, secretNamed, serverUrl } from "../connection/connect.ts";
import { readJson, readJsonText } from "./shared/input.ts";
import { print, report } from "../terminal/output.ts";

interface DataOptions extends OutputOptions {
  data?: string;
  dataFile?: string;
}

interface EventOptions extends DataOptions {
  step?: string;
  mapIndex?: number;
}

interface WebhookOptions extends DataOptions {
  secretName: string;
  id?: string;
  header?: string[];
}

async function readData({ data, dataFile }: DataOptions): Promise<unknown> {
  const value = await readJson("--data", data, dataFile);
  return value === undefined ? {} : value;
}

async function event(
  dagId: string,
  runId: string,
  taskId: string,
  { step, mapIndex, ...options }: EventOptions,
): Promise<void> {
  const receipt = await connect().sendEvent(dagId, runId, taskId, await readData(options), { step, mapIndex });
  report(options, receipt, () => print(receipt.created ? "Delivered." : "The same event was already delivered."));
}

function parseHeader(text: string): [string, string] {
  const [, name, value] = /^\s*([\w-]+)\s*:(.*)$/.exec(text) ?? [];
  if (name === undefined || value === undefined) throw new Error(`--header "${text}" must look like "name: value".`);
  return [name, value.trim()];
}

async function webhook(dagId: string, options: WebhookOptions): Promise<void> {
  const body = (await readJsonText("--data", options.data, options.dataFile)) ?? "{}";
  const extraHeaders = Object.fromEntries((options.header ?? []).map(parseHeader));
  const secret = secretNamed(options.secretName);
  if (secret === undefined) {
    throw new Error(`${options.secretName} is not set in the environment or, for the local server, in .dev.vars.`);
  }
  const dag = await connect().getDag(dagId);
  if (dag.webhook === null) throw new Error(`DAG "${dagId}" has no webhook.`);
  const scheme = schemeNames.find((name) => name === dag.webhook?.scheme);
  if (scheme === undefined)
    throw new Error(`DAG "${dagId}" checks its webhook with its own code, which bide cannot sign for.`);

  const signature = await signWebhook(scheme, { secret, body, id: options.id });
  const headers = { "content-type": "application/json", ...accessHeaders(), ...extraHeaders, ...signature };
  const response = await reach(`${serverUrl()}/hooks/${encodeURIComponent(dagId)}`, { method: "POST", headers, body });
  if (!response.ok) {
    const isProblem = response.headers.get("content-type")?.startsWith("application/problem+json");
    throw new Error(
      isProblem ? ((await response.json()) as Problem).detail : `The webhook got status ${response.status}.`,
    );
  }
  const receipt = (await response.json()) as { runId: string | null };
  report(options, receipt, () => {
    print(receipt.runId === null ? "Accepted, and ignored by the DAG's filter." : `Accepted as run ${receipt.runId}.`);
  });
}

const withData = (command: Command, what: string): Command =>
  command
    .addOption(
      new Option("-d, --data <json>", `${what}, or "-" for standard input (default: {})`).conflicts("dataFile"),
    )
    .option("-f, --data-file <file>", `read ${what} from a file`);

async function updateAsset(name: string, { id, ...options }: OutputOptions & { id?: string }): Promise<void> {
  const receipt = await connect().updateAsset(name, { id });
  const { dagIds } = receipt;
  report(options, receipt, () =>
    print(dagIds.length > 0 ? `Told ${dagIds.join(", ")}.` : "No DAG is scheduled on it."),
  );
}

export function addDeliveryCommands(program: Command): void {
  addApiCommand(program.command("assets").description("say that an asset was updated"), {
    usage: "update <asset>",
    description: "say that something outside has updated an asset",
    examples: ["bide assets update orders --id load-2027-01-04"],
  })
    .option("--id <id>", "makes the command safe to repeat")
    .action(updateAsset);

  const eventCommand = addApiCommand(program, {
    usage: "event <dag> <run> <task>",
    description: "send the event that a task or its step waits for",
    examples: [
      `bide event orders order-1042 approval --data '{"approved":true}'`,
      "bide event backup january export --map-index 2 --step done",
    ],
  });
  withData(eventCommand, "the event's value")
    .option("--step <name>", "the step that waits (default: the only one that does)")
    .addOption(mapIndexOption())
    .action(event);

  const webhookCommand = addApiCommand(program, {
    usage: "webhook <dag>",
    description: "sign and send a test webhook",
    examples: ["bide webhook orders --secret-name ORDERS_SECRET --data-file order.json"],
  });
  withData(webhookCommand, "the body")
    .requiredOption("-s, --secret-name <name>", "the variable that holds the secret, in the environment or .dev.vars")
    .option("--id <id>", "the delivery's id; repeat one to test a duplicate (default: a random id)")
    .option("-H, --header <header>", 'an extra header, as "name: value"; can be repeated', (text, all?: string[]) => [
      ...(all ?? []),
      text,
    ])
    .action(webhook);
}
