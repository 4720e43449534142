import { createTestKit, type TestKit } from "bide/testing";
import { test } from "vitest";
import { stageAll } from "./all.ts";
import { schedulerOptions, VARS } from "./scenario.ts";

const STEP_MS = 50;
const PATIENCE_MS = 60_000;

let kit: TestKit;

for (const { name, stage, script } of stageAll((service, call) => service.receive({ ...call, atMs: +kit.now }))) {
  test(`on the kit, ${name}`, async ({ expect }) => {
    const options = schedulerOptions([stage]);
    // A service answers within the same turn, so a call that takes any real time at all is being held.
    kit = createTestKit({ ...options, env: VARS, patience: "1ms", callAlertChannels: true });

    async function until(read: () => unknown, expected: unknown) {
      for (let waitedMs = 0; ; waitedMs += STEP_MS) {
        try {
          return expect({ value: await read() }).toMatchObject({ value: expected });
        } catch (mismatch) {
          if (waitedMs >= PATIENCE_MS) throw mismatch;
        }
        await kit.advance(`${STEP_MS}ms`);
      }
    }
    await script({ bide: kit, expect, until, crash: () => kit.deploy(options) });
  });
}
