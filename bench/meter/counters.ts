// Local workerd runs a Worker and all its objects in one isolate, so one set of counters sees them all.
import { noUsage, type Reading } from "./usage.ts";

export interface ObjectGauges {
  alarmMs?: number;
  bytes: number;
}

export const usage = noUsage();
export const gauges = { busy: 0, d1Bytes: 0, objects: new Map<string, ObjectGauges>() };

export function readMeter(): Reading {
  const objects = [...gauges.objects.values()];
  const alarms = objects.flatMap(({ alarmMs }) => alarmMs ?? []);
  return {
    usage: { ...usage },
    busy: gauges.busy,
    nextAlarmMs: alarms.length > 0 ? Math.min(...alarms) : null,
    objectBytes: objects.reduce((total, { bytes }) => total + bytes, 0),
    d1Bytes: gauges.d1Bytes,
  };
}

export async function whileBusy<Result>(action: () => Result | Promise<Result>): Promise<Result> {
  gauges.busy++;
  try {
    return await action();
  } finally {
    gauges.busy--;
  }
}
