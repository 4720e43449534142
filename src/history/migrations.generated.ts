// Generated from migrations/*.sql by scripts/generate-migrations.ts, so that a Worker needs no loader for SQL files.
export const migrations: { name: string; statements: string[] }[] = [
  {
    name: "0000_bide_history.sql",
    statements: [
      "CREATE TABLE `audit` (\n\t`at_ms` integer NOT NULL,\n\t`id` text NOT NULL,\n\t`actor` text NOT NULL,\n\t`action` text NOT NULL,\n\t`dag_id` text,\n\t`run_id` text,\n\t`detail` text NOT NULL,\n\tPRIMARY KEY(`at_ms`, `id`)\n) WITHOUT ROWID;",
      "CREATE INDEX `audit_by_dag` ON `audit` (`dag_id`) WHERE dag_id is not null;",
      "CREATE INDEX `audit_by_run` ON `audit` (`dag_id`,`run_id`) WHERE run_id is not null;",
      "CREATE TABLE `circuit_events` (\n\t`name` text NOT NULL,\n\t`seq` integer NOT NULL,\n\t`at_ms` integer NOT NULL,\n\t`event` text NOT NULL,\n\t`reason` text NOT NULL,\n\t`actor` text,\n\tPRIMARY KEY(`name`, `seq`)\n) WITHOUT ROWID;",
      "CREATE INDEX `circuit_events_by_age` ON `circuit_events` (`at_ms`);",
      "CREATE TABLE `circuits` (\n\t`name` text PRIMARY KEY NOT NULL,\n\t`opened_at_ms` integer,\n\t`reset_after_ms` integer,\n\t`version` integer NOT NULL,\n\t`snapshot` text NOT NULL\n) WITHOUT ROWID;",
      "CREATE INDEX `circuits_open` ON `circuits` (`name`,`opened_at_ms`,`reset_after_ms`) WHERE opened_at_ms is not null;",
      "CREATE TABLE `dags` (\n\t`dag_id` text PRIMARY KEY NOT NULL,\n\t`due_at_ms` integer,\n\t`version` integer NOT NULL,\n\t`status` text NOT NULL\n) WITHOUT ROWID;",
      "CREATE INDEX `dags_due` ON `dags` (`due_at_ms`) WHERE due_at_ms is not null;",
      "CREATE TABLE `instance_pages` (\n\t`dag_id` text NOT NULL,\n\t`run_seq` integer NOT NULL,\n\t`page` integer NOT NULL,\n\t`run_id` text NOT NULL,\n\t`version` integer NOT NULL,\n\t`instances` text NOT NULL,\n\tPRIMARY KEY(`dag_id`, `run_seq`, `page`)\n) WITHOUT ROWID;",
      "CREATE TABLE `log_chunks` (\n\t`dag_id` text NOT NULL,\n\t`run_seq` integer NOT NULL,\n\t`task_id` text NOT NULL,\n\t`map_index` integer NOT NULL,\n\t`token` integer NOT NULL,\n\t`part` integer NOT NULL,\n\t`try_number` integer NOT NULL,\n\t`lines` text NOT NULL,\n\tPRIMARY KEY(`dag_id`, `run_seq`, `task_id`, `map_index`, `token`, `part`)\n) WITHOUT ROWID;",
      "CREATE TABLE `marks` (\n\t`name` text PRIMARY KEY NOT NULL,\n\t`value` text NOT NULL\n) WITHOUT ROWID;",
      "CREATE TABLE `replaced_tries` (\n\t`dag_id` text NOT NULL,\n\t`run_seq` integer NOT NULL,\n\t`task_id` text NOT NULL,\n\t`map_index` integer NOT NULL,\n\t`try_number` integer NOT NULL,\n\t`state` text NOT NULL,\n\t`started_at` text,\n\t`ended_at` text,\n\t`reschedule_count` integer NOT NULL,\n\t`retry_reason` text,\n\t`error` text,\n\t`ran_on` text,\n\tPRIMARY KEY(`dag_id`, `run_seq`, `task_id`, `map_index`, `try_number`)\n) WITHOUT ROWID;",
      "CREATE TABLE `reschedules` (\n\t`dag_id` text NOT NULL,\n\t`run_seq` integer NOT NULL,\n\t`task_id` text NOT NULL,\n\t`map_index` integer NOT NULL,\n\t`token` integer NOT NULL,\n\t`try_number` integer NOT NULL,\n\t`source` text NOT NULL,\n\t`count` integer NOT NULL,\n\t`reason` text,\n\t`started_at` text NOT NULL,\n\t`rescheduled_at` text NOT NULL,\n\t`wake_at` text,\n\t`max_reschedules` integer,\n\t`timeout_at` text,\n\tPRIMARY KEY(`dag_id`, `run_seq`, `task_id`, `map_index`, `token`)\n) WITHOUT ROWID;",
      "CREATE TABLE `runs` (\n\t`dag_id` text NOT NULL,\n\t`run_seq` integer NOT NULL,\n\t`logical_date` text NOT NULL,\n\t`run_id` text NOT NULL,\n\t`state` text NOT NULL,\n\t`trigger_type` text NOT NULL,\n\t`triggered_by` text,\n\t`interval_start` text NOT NULL,\n\t`interval_end` text NOT NULL,\n\t`created_at` text NOT NULL,\n\t`started_at` text,\n\t`ended_at` text,\n\t`note` text,\n\t`ordering_key` text,\n\t`backfill_id` text,\n\t`late` integer NOT NULL,\n\t`task_counts` text NOT NULL,\n\t`waiting_since` text,\n\t`longest_wait` text,\n\t`version` integer NOT NULL,\n\t`graph_id` integer NOT NULL,\n\t`task_states` text NOT NULL,\n\tPRIMARY KEY(`dag_id`, `logical_date`, `run_seq`)\n) WITHOUT ROWID;",
      "CREATE INDEX `runs_by_date` ON `runs` (`logical_date`);",
      "CREATE INDEX `runs_by_state` ON `runs` (`state`,`logical_date`) WHERE state <> 'success';",
      "CREATE INDEX `runs_by_dag_state` ON `runs` (`dag_id`,`state`) WHERE state <> 'success';",
      "CREATE INDEX `runs_late` ON `runs` (`late`,`logical_date`) WHERE late = 1;",
      "CREATE INDEX `runs_late_by_dag` ON `runs` (`dag_id`,`late`) WHERE late = 1;",
      "CREATE INDEX `runs_waiting` ON `runs` (`waiting_since`) WHERE waiting_since is not null;",
      "CREATE INDEX `runs_by_backfill` ON `runs` (`dag_id`,`backfill_id`) WHERE backfill_id is not null;",
      "CREATE TABLE `skipped_ticks` (\n\t`dag_id` text NOT NULL,\n\t`first_ms` integer NOT NULL,\n\t`last_ms` integer NOT NULL,\n\t`count` integer NOT NULL,\n\t`reason` text NOT NULL,\n\tPRIMARY KEY(`dag_id`, `first_ms`)\n) WITHOUT ROWID;",
      "CREATE INDEX `skipped_ticks_by_age` ON `skipped_ticks` (`last_ms`);",
      "CREATE VIEW `task_instances` AS select\n  page.dag_id, page.run_seq, page.run_id,\n  instance.value ->> 'taskId' as task_id,\n  instance.value ->> 'mapIndex' as map_index,\n  instance.value ->> 'tryNumber' as try_number,\n  instance.value ->> 'state' as state,\n  strftime('%Y-%m-%dT%H:%M:%fZ', (instance.value ->> 'startedAtMs') / 1000.0, 'unixepoch') as started_at,\n  strftime('%Y-%m-%dT%H:%M:%fZ', (instance.value ->> 'endedAtMs') / 1000.0, 'unixepoch') as ended_at,\n  coalesce(instance.value ->> 'rescheduleCount', 0) as reschedule_count,\n  instance.value ->> 'retryReason' as retry_reason,\n  instance.value ->> 'error' as error,\n  instance.value ->> 'ranOn' as ran_on,\n  instance.value ->> 'note' as note\nfrom instance_pages as page, json_each(page.instances) as instance;",
      "CREATE VIEW `tries` AS select\n  dag_id, run_seq,\n  (select run_id from instance_pages as page where page.dag_id = old.dag_id and page.run_seq = old.run_seq) as run_id,\n  task_id, map_index, try_number, state, started_at, ended_at, reschedule_count, retry_reason, error, ran_on\nfrom replaced_tries as old\nunion all select\n  dag_id, run_seq, run_id,\n  task_id, map_index, try_number, state, started_at, ended_at, reschedule_count, retry_reason, error, ran_on\nfrom task_instances as latest\nwhere try_number > 0 and not exists (\n  select 1 from replaced_tries as old\n  where (old.dag_id, old.run_seq, old.task_id, old.map_index, old.try_number)\n    = (latest.dag_id, latest.run_seq, latest.task_id, latest.map_index, latest.try_number)\n);",
    ],
  },
  {
    name: "0001_bide_sessions_and_failures.sql",
    statements: [
      "CREATE TABLE `ended_sessions` (\n\t`expires_at_ms` integer NOT NULL,\n\t`id` text NOT NULL,\n\tPRIMARY KEY(`expires_at_ms`, `id`)\n) WITHOUT ROWID;",
      "CREATE INDEX `runs_failed` ON `runs` (`ended_at`,`state`) WHERE state in ('failed', 'degraded');",
    ],
  },
  {
    name: "0002_bide_drop_unused_indexes.sql",
    statements: ["DROP INDEX `audit_by_run`;", "DROP INDEX `runs_late_by_dag`;", "DROP INDEX `runs_by_backfill`;"],
  },
  {
    name: "0003_bide_run_idle_time.sql",
    statements: ["ALTER TABLE `runs` ADD `idle_ms` integer;"],
  },
];
