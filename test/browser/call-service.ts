export class BusyError extends Error {
  override name = "BusyError";
}

/** From a task to a service that services.ts plays. The request never leaves Miniflare. */
export async function call(service: string): Promise<string> {
  const reply = await fetch(`https://services.test/${service}`);
  if (reply.status === 429) throw new BusyError(`${service} is busy`);
  if (!reply.ok) throw new Error(`${service} answered ${reply.status} ${await reply.text()}`);
  return reply.text();
}
