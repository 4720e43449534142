import type { Command } from "commander";
import { ProblemError, type Timings } from "../../client/index.ts";
import { addApiCommand, type OutputOptions } from "./shared/parts.ts";
import { describeTimings } from "./shared/timings.ts";
import { accessHeaders, connect, reach, serverUrl } from "../connection/connect.ts";
import { exitCodes } from "../exit-codes.ts";
import { allPass, type NamedFinding as Finding, printFindings } from "../terminal/findings.ts";
import { report } from "../terminal/output.ts";

const passed = (name: string, detail: string): Finding => ({ name, status: "ok", detail, mend: null });

const failed = (name: string, error: unknown, mend: string | null): Finding => ({
  name,
  status: "failed",
  detail: (error as Error).message,
  mend,
});

async function checkServer(): Promise<Finding> {
  const url = serverUrl();
  try {
    const response = await reach(`${url}/healthz`, { headers: accessHeaders() });
    if (response.ok) return passed("server", `${url} answers.`);
    const mend =
      "Set BIDE_URL to where Bide is mounted. Behind Cloudflare Access, set CF_ACCESS_CLIENT_ID and CF_ACCESS_CLIENT_SECRET, and give that token a Service Auth policy.";
    return failed("server", new Error(`${url}/healthz answered with status ${response.status}.`), mend);
  } catch (error) {
    return failed("server", error, null);
  }
}

async function checkToken(): Promise<Finding> {
  try {
    const { actor, role } = await connect().me();
    return passed("token", `Accepted as ${actor}, with the role ${role}.`);
  } catch (error) {
    const mend = "BIDE_TOKEN here must equal the Worker's, which `wrangler secret put BIDE_TOKEN` sets.";
    return failed("token", error, error instanceof ProblemError ? mend : null);
  }
}

async function checkInside(): Promise<Finding[]> {
  try {
    return (await connect().diagnostics()).checks;
  } catch (error) {
    const refused = error instanceof ProblemError && error.status === 403;
    return [
      failed("checks", error, refused ? "Use an operator's token." : "Read the Worker's log with `wrangler tail`."),
    ];
  }
}

/** Stops at the first fault that makes the later checks impossible. */
async function examine(): Promise<Finding[]> {
  const server = await checkServer();
  if (server.status === "failed") return [server];
  const token = await checkToken();
  if (token.status === "failed") return [server, token];
  return [server, token, ...(await checkInside())];
}

/** A deployment that cannot be timed, such as one on an earlier Bide, is not broken for that. */
async function takeTimings(): Promise<[Finding, Timings?]> {
  try {
    const timings = await connect().timings();
    return [passed("timings", describeTimings(timings)), timings];
  } catch (error) {
    return [{ ...failed("timings", error, "Deploy with this version of Bide, and try again."), status: "warning" }];
  }
}

async function doctor(options: OutputOptions): Promise<void> {
  const checks = await examine();
  const ok = allPass(checks);
  // After the checks, whose calls would be in the way.
  const [timed, timings] = ok ? await takeTimings() : [];
  if (timed) checks.push(timed);
  report(options, { ok, checks, timings }, () => printFindings(checks));
  if (!ok) process.exitCode = exitCodes.error;
}

export function addDoctorCommand(program: Command): void {
  addApiCommand(program, {
    usage: "doctor",
    description: "check and time a deployment, and name the mend for each fault",
    examples: ["bide doctor", "BIDE_URL=https://bide.example.com BIDE_TOKEN=... bide doctor"],
  }).action(doctor);
}
