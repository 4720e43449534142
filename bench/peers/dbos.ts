import { execFile } from "node:child_process";
import { chown } from "node:fs/promises";
import { promisify } from "node:util";
import { POSTGRESQL } from "./install.ts";
import type { StartPeer } from "./peer.ts";
import { freePort, handlerAt, listening, retry, serve, SERVICES, versionOf } from "./servers.ts";

const run = promisify(execFile);
const NOBODY = 65534;

/** On a new PostgreSQL cluster with default settings, so with fsync and synchronous_commit on. */
export const startDbos: StartPeer = async (folder, cleanup) => {
  const [databasePort, port] = await Promise.all([freePort(), freePort()]);
  // PostgreSQL does not run as root.
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY, cwd: folder } : {};
  if (user.uid) await chown(folder, NOBODY, NOBODY);
  await run(
    `${POSTGRESQL}/bin/initdb`,
    ["-D", folder, "-U", "bench", "-A", "trust", "-E", "UTF8", "--no-locale"],
    user,
  );
  const address = ["-h", "127.0.0.1", "-p", String(databasePort)];
  cleanup.push(serve(`${POSTGRESQL}/bin/postgres`, ["-D", folder, ...address, "-k", ""], user));
  await retry("PostgreSQL", () => run(`${POSTGRESQL}/bin/pg_isready`, [...address, "-U", "bench", "-d", "postgres"]));

  const databaseUrl = `postgresql://bench@127.0.0.1:${databasePort}/postgres`;
  cleanup.push(serve(process.execPath, [`${SERVICES}/dbos.js`, port, databaseUrl]));
  await listening(port);
  const title = `DBOS ${versionOf(`${SERVICES}/node_modules/@dbos-inc/dbos-sdk`)}`;
  return { title, ...handlerAt(`http://127.0.0.1:${port}`) };
};
