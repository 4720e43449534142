import { onTestFinished, vi } from "vitest";

type Answer = (url: URL) => unknown;

export const serviceUrls = {
  WAREHOUSE_URL: "https://warehouse.test",
  LEDGER_URL: "https://ledger.test",
  PARTNER_URL: "https://partner.test",
  SHOP_URL: "https://shop.test",
  SEARCH_URL: "https://search.test",
};

/** Stands in for the network. A GET is answered by its path's function, and every POST is accepted and recorded. */
export function fakeServices(answers: Record<string, Answer> = {}) {
  const calls: { url: URL; body: unknown }[] = [];
  vi.stubGlobal("fetch", async (url: URL, { body }: { body?: string }) => {
    calls.push({ url, body: body && JSON.parse(body) });
    const answer = body ? {} : answers[url.pathname]?.(url);
    return answer instanceof Response ? answer : Response.json(answer);
  });
  onTestFinished(() => void vi.unstubAllGlobals());
  return {
    calls,
    posted: (path: string) => calls.filter(({ url, body }) => body && url.pathname === path).map(({ body }) => body),
  };
}
