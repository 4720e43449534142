import { defineConfig } from "tsdown";

// Imports of packages stay imports. "#workers" is resolved where the package is used, by `imports` in package.json.
const shared = { fixedExtension: false, checks: { bundlerTimings: false }, deps: { neverBundle: ["#workers"] } };

export default defineConfig([
  {
    ...shared,
    // One build, so that a SkipError from "bide" is the class that "bide/testing" looks for.
    entry: { index: "src/index.ts", client: "src/client/index.ts", testing: "src/testing/index.ts" },
    outDir: "dist/library",
    platform: "neutral",
    dts: true,
    suppressWarnings: ["TypeScript Go is experimental"],
  },
  { ...shared, entry: { bide: "src/cli/main.ts" }, outDir: "dist/cli", platform: "node", dts: false },
]);
