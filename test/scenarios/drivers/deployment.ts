import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type RunningWorker, startWorker } from "../../support/server.ts";
import { type Stage, VARS } from "../scenario.ts";
import { overHttp } from "./over-http.ts";

/** Some scenarios' DAGs on real workerd, with data that outlives a restart. */
export class Deployment {
  readonly scheduler = overHttp(() => this.#worker);
  readonly #folder = mkdtempSync(join(tmpdir(), "bide-scenarios-"));
  readonly #stages: Stage[];
  #worker!: RunningWorker;

  constructor(stages: Stage[]) {
    this.#stages = stages;
  }

  async start() {
    const services = new Map(this.#stages.flatMap((stage) => stage.services).map((each) => [`/${each.id}`, each]));
    this.#worker = await startWorker({
      main: "test/scenarios/worker.ts",
      persist: this.#folder,
      vars: { ...VARS, STAGES: this.#stages.map(({ id }) => id).join() },
      // Some scenarios break their callbacks and alert channels on purpose.
      onLog: (line, level) => level === "error" && !line.includes("The service is down") && console.error(line),
      outbound: async (request) => {
        const call = { ...((await request.json()) as object), atMs: Date.now() };
        return Response.json(await services.get(new URL(request.url).pathname)?.receive(call));
      },
    });
    // Schedules fire from the first request on.
    await this.#worker.fetch("/api/v1/me");
    return this;
  }

  async restart() {
    await this.#worker.stop();
    await this.start();
  }

  async remove() {
    await this.#worker.stop();
    rmSync(this.#folder, { recursive: true, force: true });
  }
}
