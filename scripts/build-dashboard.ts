// Wrangler runs this before every `dev` reload and `deploy`, so it does nothing when no source is newer than the build.
import { globSync, statSync } from "node:fs";

const SOURCES = ["src/{dashboard,client,contract,engine}/**", "package-lock.json"];

const modifiedMs = (path: string): number => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const builtMs = modifiedMs("dist/dashboard/index.html");

if (globSync(SOURCES).some((path) => modifiedMs(path) > builtMs)) {
  const { build } = await import("vite");
  await build({ root: "src/dashboard", logLevel: "warn" });
}
