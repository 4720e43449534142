// Maps over a document's chunks, then starts a second DAG by updating an asset.
import { FailError, asset, dag } from "bide";
import { z } from "zod";
import { postJson } from "../services.ts";

const keywords = asset("keywords");

export const documents = dag("documents", {
  description: "Finds a document's keywords, chunk by chunk",
  tags: ["example", "search"],
  params: z.object({
    text: z.string().default("Tasks wait for tasks.\n\nCircuits guard tasks.\n\nPools pace tasks and circuits."),
  }),
});

const chunks = documents.task("chunks", {
  run: ({ params }) => {
    const paragraphs = params.text.split(/\n\s*\n/).filter((paragraph) => paragraph.trim() !== "");
    if (paragraphs.length === 0) throw new FailError("The document is empty");
    return paragraphs;
  },
});

const words = documents.task("words", {
  each: chunks,
  concurrency: 20,
  run: ({ item }) => [...(item.toLowerCase().match(/\p{L}{4,}/gu) ?? [])],
});

documents.task("keywords", {
  after: [words],
  updates: [keywords],
  run: ({ inputs }) => {
    const allWords = inputs.words.flatMap((found) => found ?? []);
    const byWord = Map.groupBy(allWords, (word) => word);
    const counted = [...byWord].map(([word, uses]) => ({ word, count: uses.length }));
    return counted.sort((a, b) => b.count - a.count).slice(0, 10);
  },
});

export const searchIndex = dag("search-index", {
  description: "Rebuilds the search index once for each burst of documents",
  tags: ["example", "search"],
  schedule: keywords,
  maxActiveRuns: 1,
});

searchIndex.task("rebuild", {
  retries: 2,
  run: (context) => {
    const changed = context.assets.reduce((sum, update) => sum + update.count, 0);
    return postJson(context, "SEARCH_URL", "/rebuilds", { changed });
  },
});
