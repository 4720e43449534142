import { describeResponse } from "../../engine/kernel/values/thrown.ts";

const EXCERPT_BYTES = 4_096;

/** A response that is not 2xx, in the form that `httpPolicy` reads. */
export class HttpError extends Error {
  override name = "HttpError";
  readonly status: number;
  readonly headers: Headers;
  /** The Retry-After header, as it was sent. */
  readonly retryAfter: string | null;
  /** The start of the body. It stays out of the message, which is stored: a body can hold anyone's data. */
  readonly body: string;

  constructor(response: Pick<Response, "status" | "headers" | "url">, body = "") {
    super(describeResponse(response));
    this.status = response.status;
    this.headers = response.headers;
    this.retryAfter = response.headers.get("retry-after");
    this.body = body;
  }
}

/** Reads no more than the excerpt, and cancels the rest to free the connection. */
async function excerptOf(body: ReadableStream<Uint8Array>): Promise<string> {
  const decoder = new TextDecoder();
  let excerpt = "";
  let bytesLeft = EXCERPT_BYTES;
  for await (const chunk of body.values({ preventCancel: true })) {
    excerpt += decoder.decode(chunk.subarray(0, bytesLeft), { stream: true });
    bytesLeft -= chunk.length;
    if (bytesLeft <= 0) break;
  }
  // Not awaited: for a clone, it resolves only once the original is cancelled too.
  body.cancel().catch(() => {});
  return excerpt;
}

/** Uses up the body. */
export async function httpErrorOf(response: Response): Promise<HttpError> {
  // The status is what matters, also when the body breaks off.
  return new HttpError(response, response.body ? await excerptOf(response.body).catch(() => "") : "");
}

/** Gives back a 2xx response, and throws an HttpError for any other: `await fetch(url).then(ensureOk)`. */
export async function ensureOk(response: Response): Promise<Response> {
  if (response.ok) return response;
  throw await httpErrorOf(response);
}
