// `npm start`: serves the examples and shows the demo.
import { Command } from "commander";
import { withDevOptions } from "../src/cli/commands/project.ts";
import { type DevOptions, ensureSecret, startDevServer } from "../src/cli/project/dev-server.ts";
import { printError } from "../src/cli/terminal/output.ts";
import { createClient } from "../src/client/index.ts";
import { showDemo } from "./demo.ts";

await withDevOptions(new Command("npm start --"))
  .option("--no-demo", "only serve")
  .action(async (wranglerArguments: string[], options: DevOptions & { demo: boolean }) => {
    ensureSecret("ORDER_WEBHOOK_SECRET"); // For the example DAG that takes a webhook.
    const server = await startDevServer(wranglerArguments, options);
    // Whatever happens to the demo, the server stays up.
    if (options.demo) await showDemo(createClient(server)).catch(printError);
  })
  .parseAsync();
