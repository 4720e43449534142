import type { Section } from "../support/section.ts";
import { beside } from "./beside.ts";
import { cli } from "./cli.ts";
import { cost } from "./cost.ts";
import { cron } from "./cron.ts";
import { growth } from "./growth.ts";
import { history } from "./history.ts";
import { memory } from "./memory.ts";
import { everyMix, mixes } from "./mixes.ts";
import { model } from "./model.ts";
import { parked } from "./parked.ts";
import { peers } from "./peers.ts";
import { prices } from "./prices.ts";
import { allDue, schedule } from "./schedule.ts";
import { slow } from "./slow.ts";
import { soak } from "./soak.ts";
import { startup } from "./startup.ts";
import { steps } from "./steps.ts";
import { tenants } from "./tenants.ts";
import { webhooks } from "./webhooks.ts";
import { width } from "./width.ts";

export const sections: Section[] = [
  peers,
  slow,
  width,
  growth,
  beside,
  tenants,
  parked,
  steps,
  webhooks,
  schedule,
  cron,
  startup,
  history,
  cli,
  memory,
  cost,
  model,
  prices,
  mixes,
  everyMix,
  allDue,
  soak,
];
