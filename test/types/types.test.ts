import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";

const ROOT = resolve(import.meta.dirname, "../..");

function runTool(name, args, cwd) {
  const { status, stdout, stderr } = spawnSync(join(ROOT, "node_modules/.bin", name), args, { cwd, encoding: "utf8" });
  expect(status, stdout + stderr).toBe(0);
}

test("a user's project type-checks against the output of `wrangler types`", () => {
  const project = mkdtempSync(join(tmpdir(), "bide-types-"));
  onTestFinished(() => rmSync(project, { recursive: true }));
  cpSync(join(import.meta.dirname, "project"), project, { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(project, "node_modules"));
  const tsconfig = {
    extends: join(ROOT, "tsconfig.json"),
    compilerOptions: { types: [], erasableSyntaxOnly: false },
    include: ["*.ts", join(ROOT, "src/**/*.d.ts")],
    exclude: [join(ROOT, "src/dashboard")],
  };
  writeFileSync(join(project, "tsconfig.json"), JSON.stringify(tsconfig));

  runTool("wrangler", ["types"], project);
  runTool("tsc", ["-p", "."], project);
});
