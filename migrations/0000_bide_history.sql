CREATE TABLE `audit` (
	`at_ms` integer NOT NULL,
	`id` text NOT NULL,
	`actor` text NOT NULL,
	`action` text NOT NULL,
	`dag_id` text,
	`run_id` text,
	`detail` text NOT NULL,
	PRIMARY KEY(`at_ms`, `id`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE INDEX `audit_by_dag` ON `audit` (`dag_id`) WHERE dag_id is not null;--> statement-breakpoint
CREATE INDEX `audit_by_run` ON `audit` (`dag_id`,`run_id`) WHERE run_id is not null;--> statement-breakpoint
CREATE TABLE `circuit_events` (
	`name` text NOT NULL,
	`seq` integer NOT NULL,
	`at_ms` integer NOT NULL,
	`event` text NOT NULL,
	`reason` text NOT NULL,
	`actor` text,
	PRIMARY KEY(`name`, `seq`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE INDEX `circuit_events_by_age` ON `circuit_events` (`at_ms`);--> statement-breakpoint
CREATE TABLE `circuits` (
	`name` text PRIMARY KEY NOT NULL,
	`opened_at_ms` integer,
	`reset_after_ms` integer,
	`version` integer NOT NULL,
	`snapshot` text NOT NULL
) WITHOUT ROWID;
--> statement-breakpoint
CREATE INDEX `circuits_open` ON `circuits` (`name`,`opened_at_ms`,`reset_after_ms`) WHERE opened_at_ms is not null;--> statement-breakpoint
CREATE TABLE `dags` (
	`dag_id` text PRIMARY KEY NOT NULL,
	`due_at_ms` integer,
	`version` integer NOT NULL,
	`status` text NOT NULL
) WITHOUT ROWID;
--> statement-breakpoint
CREATE INDEX `dags_due` ON `dags` (`due_at_ms`) WHERE due_at_ms is not null;--> statement-breakpoint
CREATE TABLE `instance_pages` (
	`dag_id` text NOT NULL,
	`run_seq` integer NOT NULL,
	`page` integer NOT NULL,
	`run_id` text NOT NULL,
	`version` integer NOT NULL,
	`instances` text NOT NULL,
	PRIMARY KEY(`dag_id`, `run_seq`, `page`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE TABLE `log_chunks` (
	`dag_id` text NOT NULL,
	`run_seq` integer NOT NULL,
	`task_id` text NOT NULL,
	`map_index` integer NOT NULL,
	`token` integer NOT NULL,
	`part` integer NOT NULL,
	`try_number` integer NOT NULL,
	`lines` text NOT NULL,
	PRIMARY KEY(`dag_id`, `run_seq`, `task_id`, `map_index`, `token`, `part`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE TABLE `marks` (
	`name` text PRIMARY KEY NOT NULL,
	`value` text NOT NULL
) WITHOUT ROWID;
--> statement-breakpoint
CREATE TABLE `replaced_tries` (
	`dag_id` text NOT NULL,
	`run_seq` integer NOT NULL,
	`task_id` text NOT NULL,
	`map_index` integer NOT NULL,
	`try_number` integer NOT NULL,
	`state` text NOT NULL,
	`started_at` text,
	`ended_at` text,
	`reschedule_count` integer NOT NULL,
	`retry_reason` text,
	`error` text,
	`ran_on` text,
	PRIMARY KEY(`dag_id`, `run_seq`, `task_id`, `map_index`, `try_number`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE TABLE `reschedules` (
	`dag_id` text NOT NULL,
	`run_seq` integer NOT NULL,
	`task_id` text NOT NULL,
	`map_index` integer NOT NULL,
	`token` integer NOT NULL,
	`try_number` integer NOT NULL,
	`source` text NOT NULL,
	`count` integer NOT NULL,
	`reason` text,
	`started_at` text NOT NULL,
	`rescheduled_at` text NOT NULL,
	`wake_at` text,
	`max_reschedules` integer,
	`timeout_at` text,
	PRIMARY KEY(`dag_id`, `run_seq`, `task_id`, `map_index`, `token`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE TABLE `runs` (
	`dag_id` text NOT NULL,
	`run_seq` integer NOT NULL,
	`logical_date` text NOT NULL,
	`run_id` text NOT NULL,
	`state` text NOT NULL,
	`trigger_type` text NOT NULL,
	`triggered_by` text,
	`interval_start` text NOT NULL,
	`interval_end` text NOT NULL,
	`created_at` text NOT NULL,
	`started_at` text,
	`ended_at` text,
	`note` text,
	`ordering_key` text,
	`backfill_id` text,
	`late` integer NOT NULL,
	`task_counts` text NOT NULL,
	`waiting_since` text,
	`longest_wait` text,
	`version` integer NOT NULL,
	`graph_id` integer NOT NULL,
	`task_states` text NOT NULL,
	PRIMARY KEY(`dag_id`, `logical_date`, `run_seq`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE INDEX `runs_by_date` ON `runs` (`logical_date`);--> statement-breakpoint
CREATE INDEX `runs_by_state` ON `runs` (`state`,`logical_date`) WHERE state <> 'success';--> statement-breakpoint
CREATE INDEX `runs_by_dag_state` ON `runs` (`dag_id`,`state`) WHERE state <> 'success';--> statement-breakpoint
CREATE INDEX `runs_late` ON `runs` (`late`,`logical_date`) WHERE late = 1;--> statement-breakpoint
CREATE INDEX `runs_late_by_dag` ON `runs` (`dag_id`,`late`) WHERE late = 1;--> statement-breakpoint
CREATE INDEX `runs_waiting` ON `runs` (`waiting_since`) WHERE waiting_since is not null;--> statement-breakpoint
CREATE INDEX `runs_by_backfill` ON `runs` (`dag_id`,`backfill_id`) WHERE backfill_id is not null;--> statement-breakpoint
CREATE TABLE `skipped_ticks` (
	`dag_id` text NOT NULL,
	`first_ms` integer NOT NULL,
	`last_ms` integer NOT NULL,
	`count` integer NOT NULL,
	`reason` text NOT NULL,
	PRIMARY KEY(`dag_id`, `first_ms`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE INDEX `skipped_ticks_by_age` ON `skipped_ticks` (`last_ms`);--> statement-breakpoint
CREATE VIEW `task_instances` AS select
  page.dag_id, page.run_seq, page.run_id,
  instance.value ->> 'taskId' as task_id,
  instance.value ->> 'mapIndex' as map_index,
  instance.value ->> 'tryNumber' as try_number,
  instance.value ->> 'state' as state,
  strftime('%Y-%m-%dT%H:%M:%fZ', (instance.value ->> 'startedAtMs') / 1000.0, 'unixepoch') as started_at,
  strftime('%Y-%m-%dT%H:%M:%fZ', (instance.value ->> 'endedAtMs') / 1000.0, 'unixepoch') as ended_at,
  coalesce(instance.value ->> 'rescheduleCount', 0) as reschedule_count,
  instance.value ->> 'retryReason' as retry_reason,
  instance.value ->> 'error' as error,
  instance.value ->> 'ranOn' as ran_on,
  instance.value ->> 'note' as note
from instance_pages as page, json_each(page.instances) as instance;--> statement-breakpoint
CREATE VIEW `tries` AS select
  dag_id, run_seq,
  (select run_id from instance_pages as page where page.dag_id = old.dag_id and page.run_seq = old.run_seq) as run_id,
  task_id, map_index, try_number, state, started_at, ended_at, reschedule_count, retry_reason, error, ran_on
from replaced_tries as old
union all select
  dag_id, run_seq, run_id,
  task_id, map_index, try_number, state, started_at, ended_at, reschedule_count, retry_reason, error, ran_on
from task_instances as latest
where try_number > 0 and not exists (
  select 1 from replaced_tries as old
  where (old.dag_id, old.run_seq, old.task_id, old.map_index, old.try_number)
    = (latest.dag_id, latest.run_seq, latest.task_id, latest.map_index, latest.try_number)
);