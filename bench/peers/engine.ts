// The parent's end of measure.ts.
import { spawn } from "node:child_process";
import { on, once } from "node:events";
import { resolve } from "node:path";
import type { Case } from "./cases.ts";
import type { Sample } from "./driver.ts";

// restate-server looks for a newer release when it starts, and no setting stops that.
const LOOPBACK_ONLY = ["unshare", "--net", "--map-root-user", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];

export interface Engine {
  name: string;
  title: string;
  sample(what: Case): Promise<Sample | undefined>;
  stop(): Promise<void>;
}

export async function startEngine(name: string): Promise<Engine> {
  const script = [process.execPath, resolve(import.meta.dirname, "measure.ts"), name];
  const [command = "", ...args] = [...(name === "restate" ? LOOPBACK_ONLY : []), ...script];
  const child = spawn(command, args, { stdio: ["ignore", "inherit", "inherit", "ipc"] });
  const messages = on(child, "message", { close: ["exit"] });

  async function nextAnswer<Answer>(): Promise<Answer> {
    const next = await messages.next();
    if (next.done) throw new Error(`Measuring ${name} failed. Its error is above.`);
    return (next.value[0] as { answer: Answer }).answer;
  }

  return {
    name,
    title: await nextAnswer(),
    sample(what) {
      child.send(what);
      return nextAnswer();
    },
    async stop() {
      if (child.connected) child.disconnect();
      if (child.exitCode === null && child.signalCode === null) await once(child, "exit");
    },
  };
}
