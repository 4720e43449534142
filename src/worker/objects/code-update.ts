// Cloudflare lets a busy object keep its old code for five minutes after a deploy, but starts it again on the new.
import type { Definitions } from "../../define/definition.ts";
import type { Place } from "../../define/scheduler/place.ts";
import type { Runtime } from "../../engine/kernel/runtime.ts";
import { withinLimit } from "../../engine/kernel/time/time-limit.ts";
import { digest } from "../../engine/kernel/values/digest.ts";
import { messageOf } from "../../engine/kernel/values/thrown.ts";
import { stubOf } from "../bindings.ts";

const signatures = new WeakMap<object, string>();

/** Changes with a DAG's graph, schedule and options, and not with the bodies of its functions. */
export function signatureOf({ dags }: Definitions, dagId: string): string {
  const spec = dags.get(dagId)?.spec;
  if (!spec) return "none";
  const signature = signatures.get(spec) ?? digest(JSON.stringify(spec));
  signatures.set(spec, signature);
  return signature;
}

/** A tick that is held up for longer goes ahead on the code that is there. */
const ASKING_LIMIT = { limitMs: 2_000, what: "The check for a deploy", abort: () => {} };

/** Asks an object that is otherwise idle and stores nothing, since it starts on the deployed code. Never rejects. */
export async function deployedCode(runtime: Runtime, dagId: string, place: Place): Promise<string | undefined> {
  try {
    const stub = stubOf<{ codeOf(dagId: string): Promise<string> }>(runtime.env, "BIDE_DAG", `$code/${dagId}`, place);
    return (await withinLimit(runtime, stub.codeOf(dagId), ASKING_LIMIT)) as string;
  } catch (error) {
    runtime.log("warn", "code_check_failed", { dagId, error: messageOf(error) });
    return undefined;
  }
}

const KEY = "codeUpdate";
/** Enough for a deploy to reach the object's machine, if it reached the caller's first. */
const FIRST_PAUSE_MS = 2_000;
const PAUSE_GROWTH = 4;
const CALLERS_KEPT = 8;

interface Restarts {
  /** The code that restarted. Under any other, the restarts have worked and count no longer. */
  code: string;
  callers: { code: string; count: number; lastAtMs: number }[];
}

/**
 * Signatures do not tell which code is newer, and after a rollback the older is wanted. So the object restarts for any
 * other code and lets the platform choose. If it comes back the same, the caller was behind, and is heeded ever less.
 */
export class CodeUpdate {
  readonly #ctx: DurableObjectState;
  readonly #ownCode: () => string;
  #isRestarting = false;

  constructor(ctx: DurableObjectState, ownCode: () => string) {
    this.#ctx = ctx;
    this.#ownCode = ownCode;
  }

  isDueFor(code: string): boolean {
    if (code === this.#ownCode()) return false;
    if (this.#isRestarting) return true;
    const past = this.#callers().find((caller) => caller.code === code);
    return !past || Date.now() >= past.lastAtMs + FIRST_PAUSE_MS * PAUSE_GROWTH ** (past.count - 1);
  }

  /** Loses nothing: all that was answered is durable, the alarm stays set, and consumers call again. */
  async restartFor(code: string): Promise<void> {
    if (!this.isDueFor(code)) return;
    if (!this.#isRestarting) this.#count(code);
    this.#isRestarting = true;
    await this.#ctx.storage.sync();
    this.#ctx.abort("Bide restarted this object, since its caller has another version of the DAG.");
  }

  #callers(): Restarts["callers"] {
    const stored = this.#ctx.storage.kv.get<string>(KEY);
    const restarts = stored === undefined ? undefined : (JSON.parse(stored) as Restarts);
    return restarts?.code === this.#ownCode() ? restarts.callers : [];
  }

  #count(code: string): void {
    const known = this.#callers();
    const count = (known.find((caller) => caller.code === code)?.count ?? 0) + 1;
    const callers = [{ code, count, lastAtMs: Date.now() }, ...known.filter((caller) => caller.code !== code)];
    const restarts: Restarts = { code: this.#ownCode(), callers: callers.slice(0, CALLERS_KEPT) };
    this.#ctx.storage.kv.put(KEY, JSON.stringify(restarts));
  }
}
