// What can be told of a deployment before it exists. `bide doctor` finds the same faults afterwards, by their effects.
import {
  CONSUMER_MEND,
  CRON_MEND,
  judgeBindings,
  OBJECT_CLASSES,
  OWN_QUEUE,
} from "../../../operations/deployment/bindings.ts";
import { failed, type Finding, ok, warning } from "../../../operations/deployment/finding.ts";
import type { Outline } from "../../../operations/deployment/outline.ts";
import type { Loaded } from "./probe.ts";
import type { Project } from "./project.ts";

type Subject = Project & Loaded & Outline;

const TESTED_DATE = "2026-12-01";

const ownQueue = (config: Project["config"]): string | undefined =>
  config.queues.producers?.find(({ binding }) => binding === "BIDE_QUEUE")?.queue;

function checkBindings({ config, queues, isTaskWorker, env }: Subject): Finding {
  // By their sections, so that a variable of the same name does not pass for a binding.
  const sections: Record<string, (string | undefined)[]> = {
    object: config.durable_objects.bindings.map(({ name }) => name),
    queue: config.queues.producers?.map(({ binding }) => binding) ?? [],
    database: config.d1_databases.map(({ binding }) => binding),
    assets: [config.assets?.binding],
  };
  const finding = judgeBindings((name, kind) => sections[kind]?.includes(name) === true, { queues, isTaskWorker });
  if (finding.status !== "failed" || !env) return finding;
  return { ...finding, mend: `${finding.mend} An environment inherits no bindings, so do that under [env.${env}].` };
}

function checkObjects({ wrangler, config, classes }: Subject): Finding {
  const isSqlite = wrangler.unstable_getDurableObjectClassNameToUseSQLiteMap(config.migrations, config.exports);
  for (const { name, class_name: bound, script_name: script = config.name } of config.durable_objects.bindings) {
    const wanted = OBJECT_CLASSES.get(name);
    if (!wanted || script !== config.name) continue;
    if ((classes[bound] ?? wanted) !== wanted) {
      return failed(`${name} is bound to Bide's ${classes[bound]}.`, `Set its class_name to the export of ${wanted}.`);
    }
    if (!isSqlite.get(bound)) {
      return failed(
        `The class ${bound} is not declared with SQLite storage.`,
        `Under [exports] in wrangler.toml, set ${bound} = { type = "durable-object", storage = "sqlite" }. With [[migrations]], list it under new_sqlite_classes.`,
      );
    }
  }
  return ok("Each object has its class and its storage.");
}

function checkQueue({ config, production, handlers, isTaskWorker }: Subject): Finding {
  const queue = ownQueue(config);
  if (queue !== undefined && production && queue === ownQueue(production)) {
    return failed(`The queue ${queue} is production's too.`, OWN_QUEUE);
  }
  const consumers = config.queues.consumers?.filter((consumer) => isTaskWorker || consumer.queue === queue) ?? [];
  if (consumers.length === 0) {
    const runners = config.durable_objects.bindings.find(({ name }) => name === "BIDE_RUNNER")?.script_name;
    if (!isTaskWorker && runners && runners !== config.name) return ok(`It is left to the task Worker ${runners}.`);
    return failed(`The Worker does not consume ${isTaskWorker ? "a queue" : "its BIDE_QUEUE"}.`, CONSUMER_MEND);
  }
  if (!handlers.includes("queue")) return failed("The Worker's default export has no queue handler.", CONSUMER_MEND);
  const slow = consumers.find((consumer) => consumer.max_batch_timeout !== 0);
  if (!slow) return ok(`The Worker consumes ${consumers.map((consumer) => consumer.queue).join(", ")}.`);
  return warning(
    `Each message of ${slow.queue} can wait ${slow.max_batch_timeout ?? 5}s for a full batch.`,
    "Set max_batch_timeout = 0 under [[queues.consumers]] in wrangler.toml.",
  );
}

function checkDatabase({ config, production }: Subject): Finding {
  const [own, other] = [config, production].map((one) =>
    one?.d1_databases.find(({ binding }) => binding === "BIDE_DB"),
  );
  // Wrangler goes by the name only where there is no id.
  const field = own?.database_id && other?.database_id ? "database_id" : "database_name";
  if (own?.[field] === undefined || own[field] !== other?.[field]) return ok("It is not production's.");
  return failed(
    `The database ${own[field]} is production's too.`,
    "Give this environment a database_name of its own, and remove its database_id.",
  );
}

function checkCron({ config, handlers }: Subject): Finding {
  if (!config.triggers.crons?.includes("* * * * *")) return failed("No cron trigger fires each minute.", CRON_MEND);
  if (!handlers.includes("scheduled"))
    return failed("The Worker's default export has no scheduled handler.", CRON_MEND);
  return ok("A cron trigger fires each minute.");
}

function checkRuntime({ config: { compatibility_date: date = "" } }: Subject): Finding {
  if (date >= TESTED_DATE) return ok(`The compatibility date is ${date}.`);
  return warning(
    `The compatibility date is ${date}, and Bide is tested on ${TESTED_DATE}.`,
    `Set compatibility_date = "${TESTED_DATE}" in wrangler.toml.`,
  );
}

/** By the names of the checks, in the order in which they are shown. */
export function findingsOf(subject: Subject): Record<string, Finding> {
  const { isTaskWorker, production } = subject;
  return {
    bindings: checkBindings(subject),
    objects: checkObjects(subject),
    queue: checkQueue(subject),
    ...(!isTaskWorker && production && { database: checkDatabase(subject) }),
    ...(!isTaskWorker && { cron: checkCron(subject) }),
    runtime: checkRuntime(subject),
  };
}
