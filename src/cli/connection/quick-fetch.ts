// Node takes long to load `fetch`, so the CLI uses node:http. `npm run bench -- cli` compares the two.
import type { IncomingMessage, OutgoingHttpHeaders } from "node:http";
import { text } from "node:stream/consumers";
import type { Reply } from "../../client/index.ts";

const SILENCE_LIMIT_MS = 60_000;

function send(url: URL, { method, headers, body }: RequestInit): Promise<IncomingMessage> {
  // An `import` would read the module's WebSocket export, which loads `fetch` after all.
  const { request } = url.protocol === "https:" ? process.getBuiltinModule("https") : process.getBuiltinModule("http");
  return new Promise((resolve, reject) => {
    const outgoing = request(
      url,
      { method, headers: headers as OutgoingHttpHeaders, timeout: SILENCE_LIMIT_MS },
      resolve,
    );
    outgoing.on("timeout", () => outgoing.destroy(new Error("no answer in a minute")));
    outgoing.on("error", reject).end(body);
  });
}

/** For plain headers and a text body. It follows no redirect, which could take the token elsewhere. */
export async function quickFetch(url: string, init: RequestInit): Promise<Reply> {
  const response = await send(new URL(url), init);
  const { statusCode: status = 0, statusMessage: statusText = "" } = response;
  const body = await text(response);
  return {
    ok: status >= 200 && status < 300,
    status,
    statusText,
    headers: { get: (name) => response.headers[name]?.toString() ?? null },
    text: async () => body,
    json: async () => JSON.parse(body) as unknown,
  };
}
