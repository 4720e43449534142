// `step` and `state`, as a task's code sees them. Its pass is made at their first use.
import { limits } from "../../contract/limits.ts";
import type { StepKind } from "../../contract/steps.ts";
import { FailError } from "../../define/errors.ts";
import { callable, readOptions } from "../../define/options/kinds.ts";
import type { State, Step, StepContext } from "../../define/step-types.ts";
import { show } from "../../engine/kernel/values/show.ts";
import { messageOf } from "../../engine/kernel/values/thrown.ts";
import { nameFault, never } from "./checks.ts";
import type { Begun, Pass } from "./pass.ts";
import { call, waitForRun } from "./run-steps.ts";
import { poll, sleep, waitForEvent } from "./timed-steps.ts";

const codeOption = callable<(context: StepContext) => unknown>();

/** An argument that is wrong fails the task. */
function asking(
  open: () => Pass,
  name: string,
  kind: StepKind,
  begin: (pass: Pass, begun: Begun) => void,
): Promise<never> {
  const pass = open();
  return pass.ask(name, kind, (begun) => {
    try {
      begin(pass, begun);
    } catch (error) {
      pass.fail(`The step ${show(name)}: ${messageOf(error)}`);
    }
  }) as Promise<never>;
}

export function createStep(open: () => Pass, timezone: string, eventUrl: (name: string) => string): Step {
  const readCode = (where: string, code: unknown): ((context: StepContext) => unknown) =>
    typeof code === "function" ? (code as () => unknown) : readOptions(where, codeOption, code, ["code"]);
  const step = (name: string, code: unknown): Promise<never> =>
    asking(open, name, "step", (pass, begun) =>
      pass.run(begun, readCode("step()", code), (value) => pass.store(begun, value)),
    );
  const methods: Pick<Step, keyof Step> = {
    sleep: (name, until) => asking(open, name, "sleep", (pass, begun) => sleep(pass, begun, until, timezone)),
    poll: (name, code, options) =>
      asking(open, name, "poll", (pass, begun) => poll(pass, begun, readCode("step.poll()", code), options)),
    waitForEvent: (name, options) => asking(open, name, "event", (pass, begun) => waitForEvent(pass, begun, options)),
    eventUrl(name) {
      const fault = nameFault("A step's name", name);
      if (fault) throw new FailError(fault, { countsAsFailure: false });
      return eventUrl(name);
    },
    call: (name: string, dag: unknown, options?: unknown) =>
      asking(open, name, "call", (pass, begun) => call(pass, begun, dag, options)),
    waitForRun: (name, dag, options) =>
      asking(open, name, "run", (pass, begun) => waitForRun(pass, begun, dag, options)),
  };
  return Object.assign(step, methods);
}

export function createState(open: () => Pass): State {
  const keys = new Set<string>();

  function passFor(key: string): Pass {
    const pass = open();
    const fault = nameFault("A key of the state", key);
    if (fault) pass.fail(fault);
    else if (keys.add(key).size > limits.stateKeysPerTask)
      pass.fail(`It uses more than ${limits.stateKeysPerTask} keys of the state. Keep several values under one key.`);
    return pass;
  }

  return {
    async get<Value>(key: string) {
      const pass = passFor(key);
      const { frame, state, log } = pass;
      const ofStep = frame && [frame.sets, state.setsOf(frame.name)].find((sets) => sets?.has(key));
      let json = ofStep ? ofStep.get(key) : state.ownValue(key);
      if (json === undefined) {
        if (!log.reads.has(key) && !pass.isStopped) await pass.track(log.read(key).then(() => pass.checkRoom()));
        json = log.reads.get(key);
      }
      if (pass.isStopped) return never();
      return typeof json === "string" ? (JSON.parse(json) as Value) : undefined;
    },
    set(key, value) {
      const pass = passFor(key);
      const json = pass.encode(value, `The state's value for ${show(key)}`) ?? null;
      if (pass.frame) pass.frame.sets.set(key, json);
      else pass.state.set(key, json, pass.after);
    },
  };
}
