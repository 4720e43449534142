import { STATUS_CODES } from "node:http";

/** Plays the services that tasks call. Each answers 200 until `statuses` says otherwise. */
export function playServices() {
  const statuses = new Map<string, number>();
  const outbound = (request: Request) => {
    const status = statuses.get(new URL(request.url).pathname.slice(1)) ?? 200;
    return new Response(STATUS_CODES[status], { status });
  };
  return { statuses, outbound };
}
