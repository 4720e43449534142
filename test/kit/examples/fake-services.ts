import { onTestFinished, vi } from "vitest";

type Answer = (url: URL, post: { body: unknown; key?: string }) => unknown;

export const serviceUrls = {
  WAREHOUSE_URL: "https://warehouse.test",
  LEDGER_URL: "https://ledger.test",
  PARTNER_URL: "https://partner.test",
  SHOP_URL: "https://shop.test",
  SEARCH_URL: "https://search.test",
  CRM_URL: "https://crm.test",
  DATABASES_URL: "https://databases.test",
};

/** Stands in for the network. A GET is answered by the function of "/path", and a POST by that of "POST /path", if any. */
export function fakeServices(answers: Record<string, Answer> = {}) {
  const calls: { url: URL; body: unknown }[] = [];
  vi.stubGlobal("fetch", async (url: URL, { body, headers }: { body?: string; headers?: Record<string, string> }) => {
    const post = { body: body && JSON.parse(body), key: headers?.["idempotency-key"] };
    calls.push({ url, body: post.body });
    const answer = body ? (answers[`POST ${url.pathname}`]?.(url, post) ?? {}) : answers[url.pathname]?.(url, post);
    return answer instanceof Response ? answer : Response.json(answer);
  });
  onTestFinished(() => void vi.unstubAllGlobals());
  return {
    calls,
    posted: (path: string) => calls.filter(({ url, body }) => body && url.pathname === path).map(({ body }) => body),
  };
}
