import { listDurableObjectIds } from "cloudflare:test";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { options } from "./dags.ts";
import { api, bearer, env, runToEnd, send, serve } from "./support.ts";

const bytes = (text: string) => new TextEncoder().encode(text);
const trigger = (body: unknown) => send("POST", "/dags/github/runs", body);

describe("bodies as people type and save them", () => {
  test.each([
    ["a BOM and Windows line ends", bytes('\ufeff{\r\n\t"params": {"name": "Zoë"}\r\n}\r\n')],
    ["nulls for what is left out", '{"runId": null, "logicalDate": null, "params": {"name": "Zo\\u00eb"}}'],
  ])("%s", async (_, body) => {
    expect(await trigger(body)).toMatchObject({ status: 201, body: { params: { name: "Zoë" } } });
  });

  test("curl's default content type", async () => {
    const headers = { ...bearer(), "content-type": "application/x-www-form-urlencoded" };
    const response = await serve("/api/v1/dags/github/runs", { method: "POST", headers, body: '{"runId":"curl"}' });
    expect(await response.json()).toMatchObject({ runId: "curl" });
  });

  test.each(["2024-03-01T00:00:00Z", "2024-03-01", "2024/03/01", "2024-03-01 00:00", " 2024-03-01t01:00:00+0100 "])(
    "the date %j",
    async (logicalDate) => {
      expect((await trigger({ logicalDate })).body.logicalDate).toBe("2024-03-01T00:00:00.000Z");
    },
  );

  test.each([
    ["UTF-16", new Uint8Array([0xff, 0xfe, 0x7b, 0, 0x7d, 0]), /not UTF-8/],
    ["Latin-1", new Uint8Array([...bytes('{"params":"Zo'), 0xeb, ...bytes('"}')]), /not UTF-8/],
    ["a trailing comma", '{"runId": "a",}', /not JSON.*position 14/],
    ["a list", "[]", /expected object, but got a list/],
    ["a number that would be rounded", '{"params": {"id": 12345678901234567891}}', /12345678901234567891.*as a string/],
    ["a day that does not exist", '{"logicalDate": "2023-02-29"}', /logicalDate.*2023-02-29/],
    ["a year with a typo", '{"logicalDate": "0224-03-01"}', /logicalDate.*0224-03-01/],
    ["params nested too deep", `{"params": ${"[".repeat(50_000)}${"]".repeat(50_000)}}`, /deeper than the limit of 64/],
  ])("%s is refused with the cause", async (_, body, cause) => {
    expect(await trigger(body)).toMatchObject({ status: 400, body: { detail: expect.stringMatching(cause) } });
  });

  test("what is too large is refused with its size and the limit", async () => {
    expect((await trigger({ params: "x".repeat(2 ** 20) })).body.detail).toMatch(/1048578 bytes.*limit is 1048576/);
    const headers = { ...bearer(), "content-length": "3000000" };
    const declared = await serve("/api/v1/dags/github/runs", { method: "POST", headers, body: " ".repeat(3e6) });
    expect(await declared.json()).toMatchObject({
      status: 413,
      detail: expect.stringMatching(/3000000 bytes.*2097152/),
    });
    const endless = new ReadableStream({ pull: (stream) => stream.enqueue(new Uint8Array(2 ** 16)) });
    expect((await trigger(endless)).status).toBe(413);
  });
});

describe("seeded requests to every route of the OpenAPI document", () => {
  const anyText = fc.oneof(
    fc.string({ unit: "binary", maxLength: 12 }),
    fc.constantFrom("__proto__", "constructor", "$bide", "-1", "1e9", "NaN", "%", "' or 1=1 --", "x".repeat(3000)),
  );
  const likely: Record<string, unknown[]> = {
    dagId: ["guarded"],
    runId: ["seed"],
    taskId: ["call"],
    taskIds: [["call"]],
    name: ["warehouse"],
    wait: ["1ms"],
    limit: [1, 1000],
    state: ["success", "failed", "open"],
    ...Object.fromEntries(
      ["from", "to", "after", "until", "logicalDate"].map((name) => [name, ["1900-01-01", "2024-02-29", "8999-12-31"]]),
    ),
    ...Object.fromEntries(["paused", "dryRun", "downstream", "onlyFailed"].map((name) => [name, [true, false]])),
    mapIndex: [-1, 0, 9999],
    slots: [0, 3, null],
    runs: [[{}], [{ runId: "seed", params: 1 }, {}]],
  };
  const mostlyLikely = (name: string, other: fc.Arbitrary<unknown>) =>
    likely[name]
      ? fc.oneof({ weight: 4, arbitrary: fc.constantFrom(...likely[name]) }, { weight: 1, arbitrary: other })
      : other;
  const fields = (names: string[], other: fc.Arbitrary<unknown>, requiredKeys: string[]) =>
    fc.record(Object.fromEntries(names.map((name) => [name, mostlyLikely(name, other)])), { requiredKeys });

  function requests(document: any, path: string, { parameters = [], requestBody }: any) {
    const named = (place: string) => parameters.filter((each: any) => each.in === place).map((each: any) => each.name);
    const given = requestBody?.content["application/json"].schema;
    const schema = given?.$ref ? document.components.schemas[given.$ref.split("/").pop()] : given;
    const shaped = fields(Object.keys(schema?.properties ?? {}), fc.jsonValue({ maxDepth: 2 }), schema?.required ?? []);
    const body = fc.oneof(
      { weight: 5, arbitrary: shaped.map((value) => JSON.stringify(value)) },
      { weight: 1, arbitrary: fc.oneof(fc.json(), anyText) },
    );
    return fc
      .tuple(
        fields(named("path"), anyText, named("path")),
        fields(named("query"), anyText, []),
        requestBody ? body : fc.constant(undefined),
      )
      .map(([segments, query, text]) => ({
        url: `${path.replaceAll(/\{(\w+)\}/g, (_, name) => encodeURIComponent(String(segments[name])))}?${new URLSearchParams(query as any).toString()}`,
        body: text,
      }));
  }

  /** Only what a request changes, and a task that is still running cannot. */
  async function snapshot() {
    const [runs, audit, circuit, pool] = await Promise.all([
      api.listRuns({ dagId: "guarded", limit: 1000 }),
      api.listAudit({ dagId: "guarded", limit: 1000 }),
      api.getCircuit("guarded", "call"),
      api.getPool("warehouse"),
    ]);
    return {
      runs: runs.items.map((run) => run.runId),
      audit: audit.items.length,
      openedAt: circuit.openedAt,
      slots: pool.slots,
    };
  }

  test("none is a 500, and one that is refused changes nothing", async () => {
    await runToEnd("guarded", "seed");
    const document: any = await api.openApi();
    const statuses = new Set<number>();
    for (const [path, operations] of Object.entries<any>(document.paths)) {
      for (const [verb, operation] of Object.entries<any>(operations)) {
        const method = verb.toUpperCase();
        const watched = method !== "GET";
        let before = watched ? await snapshot() : undefined;
        const property = fc.asyncProperty(requests(document, path, operation), async ({ url, body }) => {
          const { status } = await serve(url, { method, headers: bearer(), body });
          statuses.add(status);
          expect(status).toBeLessThan(500);
          if (!watched) return;
          const after = await snapshot();
          if (status >= 400) expect(after).toEqual(before);
          before = after;
        });
        const numRuns = operation.parameters?.length || operation.requestBody ? 12 : 1;
        await fc.assert(property, { seed: 20270102, numRuns, endOnFailure: true });
      }
    }
    expect([...statuses]).toEqual(expect.arrayContaining([200, 201, 400, 404]));

    const known = ["$bide", "$jurisdiction", ...options.dags.map(({ id }) => id)].map((name) =>
      String(env.BIDE_DAG.idFromName(name)),
    );
    expect(known).toEqual(expect.arrayContaining((await listDurableObjectIds(env.BIDE_DAG)).map(String)));
  });
});
