// Copies what has changed in a CRM, page by page. A 429 on page 400 goes on at page 400, and a watermark in the DAG's
// state tells the next run where to begin.
import { dag, httpPolicy } from "bide";
import { z } from "zod";
import { getJson, postJson } from "../services.ts";

const pageSchema = z.object({
  contacts: z.array(z.looseObject({ id: z.string(), updatedAt: z.iso.datetime() })),
  next: z.string().nullable(),
});

export const contacts = dag("contacts", {
  description: "Copies changed contacts from the CRM to the warehouse",
  tags: ["example"],
  schedule: "15 * * * *",
  // Two runs at once would both start from the same watermark.
  overlap: "skip",
});

contacts.task("pull", {
  retries: 3,
  // Both count afresh after each page, so they bound a stall and not the whole sync.
  retryPolicy: httpPolicy({ rescheduleTimeout: "2h" }),
  async run({ step, state, env }) {
    const since = (await state.get<string>("watermark")) ?? "1970-01-01T00:00:00Z";
    const query = new URLSearchParams({ since });
    let copied = 0;

    for (let number = 1; ; number++) {
      // The step keeps what the loop needs, and not the contacts.
      const { count, newest, next } = await step(`page ${number}`, async (own) => {
        const caller = { env, ...own };
        const page = pageSchema.parse(await getJson(caller, "CRM_URL", `/contacts?${query.toString()}`));
        if (page.contacts.length > 0) await postJson(caller, "WAREHOUSE_URL", "/contacts", page.contacts);
        return { count: page.contacts.length, newest: page.contacts.at(-1)?.updatedAt, next: page.next };
      });
      copied += count;
      // The CRM lists the oldest change first, and `since` includes its own time. So a run that fails leaves no gap.
      if (newest) state.set("watermark", newest);
      if (next === null) return copied;
      query.set("cursor", next);
    }
  },
});
