// If Node is too old for wrangler, gives the project in the current folder a recent one, and installs its packages with
// that. It is in the package because a project from `bide init` runs it after each `npm install`.
// Plain JavaScript with no dependency, since it runs before either is there.
import { spawnSync } from "node:child_process";
import { existsSync, rmSync, symlinkSync } from "node:fs";
import { delimiter, resolve } from "node:path";

const OLDEST_NODE = "22.19.0";
const OWN_NODE_FOLDER = ".node";
const NODE_LINK = "node_modules/.bin/node";

/** @param {string} message @returns {never} */
function stop(message) {
  console.error(message);
  process.exit(1);
}

/** Output goes to stderr, since `npm pack` prints the tarball's name on stdout. @param {string} command */
const succeeds = (command) => spawnSync(command, { shell: true, stdio: ["ignore", 2, 2] }).status === 0;

function installNode() {
  const problem = `Wrangler needs Node ${OLDEST_NODE} or later, and this is ${process.versions.node}.`;
  const advice = "Install a current Node from https://nodejs.org, then try again.";
  if (process.platform === "win32" || spawnSync("micromamba", ["--version"]).status !== 0) stop(`${problem} ${advice}`);
  console.error(`${problem} Installing one from conda-forge into ${OWN_NODE_FOLDER}.`);
  const create = `micromamba create --yes --quiet --prefix ./${OWN_NODE_FOLDER} --override-channels -c conda-forge nodejs=24`;
  if (!succeeds(create)) stop(`That failed. ${advice}`);
}

export function installPackages() {
  console.error("Installing packages.");
  // No package here needs its install script, and this one's own would start this file again.
  const save = existsSync("package-lock.json") ? "--no-save" : "--save";
  if (!succeeds(`npm install ${save} --include=dev --ignore-scripts --no-audit --no-fund`)) stop("npm install failed.");
}

if (process.versions.node.localeCompare(OLDEST_NODE, "en", { numeric: true }) < 0) {
  if (!existsSync(`${OWN_NODE_FOLDER}/bin/node`)) installNode();
  process.env.PATH = resolve(OWN_NODE_FOLDER, "bin") + delimiter + process.env.PATH;
  // An old Node's npm leaves out optional packages that ask for a newer one, so its install does not count.
  installPackages();
  // npm puts node_modules/.bin first on the PATH, so from now on every script and `npx` gets this Node.
  rmSync(NODE_LINK, { force: true });
  symlinkSync(`../../${OWN_NODE_FOLDER}/bin/node`, NODE_LINK);
}
