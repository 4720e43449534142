// The tasks of these Workers ask the test what to do, which also lets it count what really ran.
import { env } from "cloudflare:workers";
import { FailError, SkipError, type TaskContext } from "bide";
import type { Answer, Call } from "../deployment.ts";

export class BusyError extends Error {}

/** What the test gave as `settings`. */
export const settings = <Settings>() => (env as unknown as { SETTINGS: Settings }).SETTINGS;

type Context = Pick<TaskContext, "dagId" | "runId" | "taskId" | "tryNumber" | "rescheduleCount">;

export async function callOutside({ dagId, runId, taskId, tryNumber, rescheduleCount }: Context, from = "run") {
  const call: Call = { dagId, runId, taskId, tryNumber, rescheduleCount, from };
  const reply = await fetch("https://outside.test/", { method: "POST", body: JSON.stringify(call) });
  return act((await reply.text()) as Answer);
}

export function act(answer: Answer) {
  if (answer === "busy") throw new BusyError("no capacity");
  if (answer === "throw") throw new Error("the service is down");
  if (answer === "fail") throw new FailError("bad input");
  if (answer === "skip") throw new SkipError("nothing to do");
  return answer;
}

export const run = (context: Context) => callOutside(context);
