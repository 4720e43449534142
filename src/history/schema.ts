// D1 bills each row and each index entry, when it is written and again when it is deleted. So every table is
// WITHOUT ROWID (drizzle cannot say so: scripts/generate-migrations.ts adds it), and most indexes are partial.
import { sql } from "drizzle-orm";
import { index, integer, primaryKey, real, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { CircuitSnapshot, DagStatus, LogLine, RunRecord, StoredInstance } from "../contract/history.ts";
import type { RescheduleSource, RunState, RunTrigger, TaskCounts, TaskState } from "../contract/states.ts";
import type { ErrorView } from "../contract/views/common.ts";
import type { CircuitEventKind } from "../contract/views/guards.ts";

const ofRun = {
  dagId: text("dag_id").notNull(),
  runSeq: integer("run_seq").notNull(),
};

const ofInstance = {
  ...ofRun,
  taskId: text("task_id").notNull(),
  mapIndex: integer("map_index").notNull(),
};

/** SQLite uses a partial index only for a query that repeats its condition word for word. */
export const unsuccessful = sql`state <> 'success'`;
export const endedBadly = sql`state in ('failed', 'degraded')`;
export const isLate = sql`late = 1`;

export const runs = sqliteTable(
  "runs",
  {
    ...ofRun,
    logicalDate: text("logical_date").notNull(),
    runId: text("run_id").notNull(),
    state: text("state").$type<RunState>().notNull(),
    trigger: text("trigger_type").$type<RunTrigger>().notNull(),
    triggeredBy: text("triggered_by"),
    intervalStart: text("interval_start").notNull(),
    intervalEnd: text("interval_end").notNull(),
    createdAt: text("created_at").notNull(),
    startedAt: text("started_at"),
    endedAt: text("ended_at"),
    /** Null from code that did not yet count it. */
    idleMs: integer("idle_ms"),
    note: text("note"),
    key: text("ordering_key"),
    /** Null stands for 0. */
    priority: real("priority"),
    labels: text("labels", { mode: "json" }).$type<Record<string, string>>(),
    runAt: text("run_at"),
    backfillId: text("backfill_id"),
    late: integer("late", { mode: "boolean" }).notNull(),
    taskCounts: text("task_counts", { mode: "json" }).$type<TaskCounts>().notNull(),
    waitingSince: text("waiting_since"),
    longestWait: text("longest_wait", { mode: "json" }).$type<RunRecord["longestWait"]>(),
    version: integer("version").notNull(),
    graphId: integer("graph_id").notNull(),
    taskStates: text("task_states").notNull(),
  },
  (run) => [
    primaryKey({ columns: [run.dagId, run.logicalDate, run.runSeq] }),
    // The one entry that every run pays for. So there is none by date: a list of all DAGs merges their own lists.
    index("runs_by_id").on(run.dagId, sql`run_id collate nocase`),
    // Each index goes on with the primary key, so it keeps its runs in order of date.
    index("runs_by_key")
      .on(run.dagId, sql`ordering_key collate nocase`, run.key)
      .where(sql`ordering_key is not null`),
    index("runs_by_state").on(run.state, run.logicalDate).where(unsuccessful),
    // The last three cost no row, and let the queues by key be counted from the index alone.
    index("runs_by_dag_state")
      .on(run.dagId, run.state, run.logicalDate, run.runSeq, run.key, run.createdAt, run.runAt)
      .where(unsuccessful),
    index("runs_failed").on(run.endedAt, run.state).where(endedBadly),
    index("runs_late").on(run.late, run.logicalDate).where(isLate),
    index("runs_waiting")
      .on(run.waitingSince)
      .where(sql`waiting_since is not null`),
  ],
);

/** An index of `runs.labels`, which SQLite cannot keep itself. */
export const runLabels = sqliteTable(
  "run_labels",
  {
    ...ofRun,
    /** As `name:value`. */
    label: text("label").notNull(),
    logicalDate: text("logical_date").notNull(),
  },
  (row) => [primaryKey({ columns: [row.dagId, row.label, row.logicalDate, row.runSeq] })],
);

export const instancePages = sqliteTable(
  "instance_pages",
  {
    ...ofRun,
    page: integer("page").notNull(),
    runId: text("run_id").notNull(),
    version: integer("version").notNull(),
    instances: text("instances", { mode: "json" }).$type<StoredInstance[]>().notNull(),
  },
  (row) => [primaryKey({ columns: [row.dagId, row.runSeq, row.page] })],
);

export const replacedTries = sqliteTable(
  "replaced_tries",
  {
    ...ofInstance,
    tryNumber: integer("try_number").notNull(),
    state: text("state").$type<TaskState>().notNull(),
    startedAt: text("started_at"),
    endedAt: text("ended_at"),
    rescheduleCount: integer("reschedule_count").notNull(),
    retryReason: text("retry_reason"),
    error: text("error", { mode: "json" }).$type<ErrorView>(),
    ranOn: text("ran_on"),
  },
  (row) => [primaryKey({ columns: [row.dagId, row.runSeq, row.taskId, row.mapIndex, row.tryNumber] })],
);

export const reschedules = sqliteTable(
  "reschedules",
  {
    ...ofInstance,
    token: integer("token").notNull(),
    tryNumber: integer("try_number").notNull(),
    source: text("source").$type<RescheduleSource>().notNull(),
    count: integer("count").notNull(),
    reason: text("reason"),
    startedAt: text("started_at").notNull(),
    rescheduledAt: text("rescheduled_at").notNull(),
    wakeAt: text("wake_at"),
    maxReschedules: integer("max_reschedules"),
    timeoutAt: text("timeout_at"),
  },
  (row) => [primaryKey({ columns: [row.dagId, row.runSeq, row.taskId, row.mapIndex, row.token] })],
);

export const logChunks = sqliteTable(
  "log_chunks",
  {
    ...ofInstance,
    token: integer("token").notNull(),
    part: integer("part").notNull(),
    tryNumber: integer("try_number").notNull(),
    lines: text("lines", { mode: "json" }).$type<LogLine[]>().notNull(),
  },
  (row) => [primaryKey({ columns: [row.dagId, row.runSeq, row.taskId, row.mapIndex, row.token, row.part] })],
);

export const dags = sqliteTable(
  "dags",
  {
    dagId: text("dag_id").primaryKey(),
    /** The next tick, unless the DAG is paused. */
    dueAtMs: integer("due_at_ms"),
    version: integer("version").notNull(),
    status: text("status", { mode: "json" }).$type<DagStatus>().notNull(),
  },
  (dag) => [
    index("dags_due")
      .on(dag.dueAtMs)
      .where(sql`due_at_ms is not null`),
  ],
);

export const skippedTicks = sqliteTable(
  "skipped_ticks",
  {
    dagId: text("dag_id").notNull(),
    firstMs: integer("first_ms").notNull(),
    lastMs: integer("last_ms").notNull(),
    count: integer("count").notNull(),
    reason: text("reason").notNull(),
  },
  (row) => [primaryKey({ columns: [row.dagId, row.firstMs] }), index("skipped_ticks_by_age").on(row.lastMs)],
);

export const circuits = sqliteTable(
  "circuits",
  {
    name: text("name").primaryKey(),
    openedAtMs: integer("opened_at_ms"),
    resetAfterMs: integer("reset_after_ms"),
    version: integer("version").notNull(),
    snapshot: text("snapshot", { mode: "json" }).$type<CircuitSnapshot>().notNull(),
  },
  (circuit) => [
    index("circuits_open")
      .on(circuit.name, circuit.openedAtMs, circuit.resetAfterMs)
      .where(sql`opened_at_ms is not null`),
  ],
);

export const circuitEvents = sqliteTable(
  "circuit_events",
  {
    name: text("name").notNull(),
    seq: integer("seq").notNull(),
    atMs: integer("at_ms").notNull(),
    event: text("event").$type<CircuitEventKind>().notNull(),
    reason: text("reason").notNull(),
    actor: text("actor"),
  },
  (row) => [primaryKey({ columns: [row.name, row.seq] }), index("circuit_events_by_age").on(row.atMs)],
);

export const audit = sqliteTable(
  "audit",
  {
    atMs: integer("at_ms").notNull(),
    id: text("id").notNull(),
    actor: text("actor").notNull(),
    action: text("action").notNull(),
    dagId: text("dag_id"),
    runId: text("run_id"),
    detail: text("detail").notNull(),
  },
  (row) => [
    primaryKey({ columns: [row.atMs, row.id] }),
    index("audit_by_dag")
      .on(row.dagId)
      .where(sql`dag_id is not null`),
  ],
);

export const endedSessions = sqliteTable(
  "ended_sessions",
  {
    expiresAtMs: integer("expires_at_ms").notNull(),
    id: text("id").notNull(),
  },
  // The time comes first, so that pruning needs no index.
  (row) => [primaryKey({ columns: [row.expiresAtMs, row.id] })],
);

/** What the Worker keeps from one invocation to the next. */
export const marks = sqliteTable("marks", {
  name: text("name")
    .$type<
      | "schedules"
      | "graphs"
      | "base_url"
      | "base_url_announced"
      | "last_minute"
      | "storage"
      | "owner"
      | "foreign_message"
    >()
    .primaryKey(),
  value: text("value").notNull(),
});
