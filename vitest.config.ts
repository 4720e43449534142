import { globSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { cloudflareTest } from "@cloudflare/vitest-plugin";
import { defineConfig } from "vitest/config";
import type { TestProjectInlineConfiguration } from "vitest/config";
import { bideBindings, OFFLINE_ENV } from "./test/support/bindings.ts";

Object.assign(process.env, OFFLINE_ENV);

function nodeProject(name: string): TestProjectInlineConfiguration {
  return { extends: true, test: { name, include: [`test/${name}/**/*.test.{ts,tsx}`] } };
}

/** The tests of a folder under test/workerd run inside workerd, beside that folder's worker.ts. */
function workerdProject(main: string): TestProjectInlineConfiguration {
  const folder = dirname(main).replaceAll("\\", "/");
  return {
    extends: true,
    plugins: [cloudflareTest({ main, remoteBindings: false, miniflare: bideBindings })],
    test: { name: `workerd-${basename(folder)}`, include: [`${folder}/**/*.test.ts`] },
  };
}

export default defineConfig({
  resolve: {
    alias: [
      { find: /^bide$/, replacement: resolve(import.meta.dirname, "src/index.ts") },
      { find: /^bide\/(client|testing)$/, replacement: resolve(import.meta.dirname, "src/$1/index.ts") },
    ],
  },
  test: {
    // Generous: tests wait on conditions, and a slow machine is not a failure.
    testTimeout: 60_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000 } },
    // By default one core is left free, which on two cores runs the files one at a time.
    maxWorkers: "100%",
    projects: [
      ...["unit", "kit", "sim", "types", "e2e", "browser", "package"].map(nodeProject),
      // On workerd the scenarios mostly wait, so many go at once.
      { extends: true, test: { ...nodeProject("scenarios").test, maxConcurrency: 20 } },
      ...globSync("test/workerd/*/worker.ts").map(workerdProject),
    ],
  },
});
