import { execSync, spawnSync } from "node:child_process";
import {
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, delimiter, dirname, join, relative, resolve } from "node:path";
import { manifest, packageRoot } from "./own-package.ts";
import { print } from "../terminal/output.ts";

const TEMPLATE = join(packageRoot, "template");
const TARBALL = `bide-${manifest.version}.tgz`;

const asJson = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

/** The folder's name, as Cloudflare accepts it for a Worker, a queue and a database. */
function projectName(folder: string): string {
  const words = basename(resolve(folder))
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .slice(0, 50)
    .match(/[a-z0-9]+/g);
  const name = words?.join("-") ?? "bide";
  // npm refuses to install a package inside another of the same name.
  return name === "bide" ? "bide-dags" : name;
}

function projectManifest(name: string): object {
  const { wrangler, vitest, typescript } = manifest.devDependencies;
  return {
    name,
    private: true,
    type: "module",
    scripts: {
      start: "bide dev",
      test: "vitest run",
      check: "wrangler types && tsc && bide check",
      deploy: 'bide check --env="" && wrangler deploy --env=""',
      "deploy:staging": "bide check --env staging && wrangler deploy --env staging",
      prepare: "node node_modules/bide/scripts/setup.js",
    },
    dependencies: { bide: `file:vendor/${TARBALL}`, zod: manifest.dependencies.zod },
    devDependencies: { typescript, vitest, wrangler },
  };
}

/** Paths in the project, with their contents. */
function projectFiles(name: string): Map<string, string | Uint8Array> {
  const files = new Map<string, string | Uint8Array>([["package.json", asJson(projectManifest(name))]]);
  for (const entry of readdirSync(TEMPLATE, { recursive: true, withFileTypes: true })) {
    if (!entry.isFile()) continue;
    const source = join(entry.parentPath, entry.name);
    // npm leaves a file named .gitignore out of a package.
    const path = relative(TEMPLATE, source).replace(/^gitignore$/, ".gitignore");
    files.set(path, readFileSync(source, "utf8").replaceAll("my-dags", name));
  }
  return files.set(join("vendor", TARBALL), packOwnPackage());
}

/** The running bide may sit in npx's cache or in a checkout that moves, so the project gets its own copy. */
function packOwnPackage(): Uint8Array {
  if (!existsSync(join(packageRoot, "dist/library"))) throw new Error(`Run \`npm run build\` in ${packageRoot} first.`);
  const copy = mkdtempSync(join(tmpdir(), "bide-"));
  try {
    for (const path of [...manifest.files.filter((entry) => !entry.startsWith("!")), "README.md"])
      cpSync(join(packageRoot, path), join(copy, path), { recursive: true });
    writeFileSync(join(copy, "package.json"), asJson({ ...manifest, scripts: {} }));
    execSync("npm pack --loglevel=error", { cwd: copy, stdio: ["ignore", "ignore", "inherit"] });
    return readFileSync(join(copy, TARBALL));
  } finally {
    rmSync(copy, { recursive: true });
  }
}

/** Under the Node that the user's shell has. This process may be on one that `npx` took from another project. */
function setUp(folder: string): void {
  const ownPath = process.env.PATH?.split(delimiter).filter((entry) => !entry.endsWith(join("node_modules", ".bin")));
  const env = { ...process.env, PATH: ownPath?.join(delimiter) };
  const options = { cwd: folder, env, stdio: "inherit" } as const;
  let { status } = spawnSync("node", [join(packageRoot, "scripts/setup.js")], options);
  // Where that script had to fetch a Node, it has installed the packages too.
  if (status === 0 && !existsSync(join(folder, "node_modules/bide"))) {
    ({ status } = spawnSync("npm install --include=dev --ignore-scripts --no-audit --no-fund", {
      ...options,
      shell: true,
    }));
  }
  if (status !== 0) throw new Error(`The project is written, but not installed. Run \`npm install\` in ${folder}.`);
}

export function initProject(folder: string, { install }: { install: boolean }): void {
  const files = projectFiles(projectName(folder));
  // lstat, so that a link to nowhere counts as taken too.
  const taken = [...files.keys()].filter((path) => lstatSync(join(folder, path), { throwIfNoEntry: false }));
  if (taken.length > 0) {
    throw new Error(`${folder} already has ${taken.join(", ")}. Nothing was written: choose a new or empty folder.`);
  }
  for (const [path, contents] of files) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), contents, { flag: "wx" });
  }
  print(`Wrote a project in ${folder}.`);

  if (install) setUp(folder);
  print(`\nNext, in that folder:${install ? "" : "\n  npm install"}\n  npm test\n  npm start`);
}
