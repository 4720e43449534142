import { SLOTS } from "./mixed.ts";
import type { StartPeer } from "./peer.ts";
import { freePort, http, listening, retry, serve, SERVICES, versionOf } from "./servers.ts";

const PACKAGES = `${SERVICES}/node_modules/@restatedev`;

export const startRestate: StartPeer = async (folder, cleanup) => {
  const [fabric, admin, ingress, service] = await Promise.all([freePort(), freePort(), freePort(), freePort()]);
  const url = (port: number, path = ""): string => `http://127.0.0.1:${port}/${path}`;
  const env = {
    ...process.env,
    RESTATE_DISABLE_TELEMETRY: "true",
    RESTATE_LOGGING: "WARN",
    RESTATE_ADMIN__DISABLE_WEB_UI: "true",
    RESTATE_ADMIN__BIND_ADDRESS: `127.0.0.1:${admin}`,
    RESTATE_INGRESS__BIND_ADDRESS: `127.0.0.1:${ingress}`,
  };
  const listen = ["--listen-mode", "tcp", "--bind-ip", "127.0.0.1", "--bind-port", fabric];
  const rest = ["--advertised-host", "127.0.0.1", "--base-dir", folder, "--log-filter", "warn", "--no-logo"];
  cleanup.push(
    serve(`${PACKAGES}/restate-server-linux-${process.arch}/bin/restate-server`, [...listen, ...rest], { env }),
    serve(process.execPath, [`${SERVICES}/restate.js`, service], { env }),
  );
  await listening(service);
  await retry("Restate to take the service", () => http(url(admin, "deployments"), { uri: url(service) }));
  await retry("Restate's ingress", () => http(url(ingress, "dag/ready/run/send"), { workload: "single" }));
  await http(url(admin, "limits/rules"), [{ pattern: "partner", limits: { concurrency: SLOTS } }], {}, "PUT");

  return {
    title: `Restate ${versionOf(`${PACKAGES}/restate-server`)}`,
    trigger: (workload, id) => http(url(ingress, `dag/${id}/run/send`), { workload }),
    wait: (_workload, id) => http(url(ingress, `restate/workflow/dag/${id}/attach`)),
  };
};
