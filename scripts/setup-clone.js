// Lets `npm start` and `npm test` work in a fresh clone, and after a pull that changes the lock file.
import { statSync } from "node:fs";
// Loading this also fetches a recent Node, if one is needed.
import { installPackages } from "./setup.js";

/** @param {string} path */
const modifiedMs = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

const installedMs = modifiedMs("node_modules/.package-lock.json");
if (installedMs === 0 || installedMs < modifiedMs("package-lock.json")) installPackages();
