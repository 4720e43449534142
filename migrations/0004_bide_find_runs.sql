CREATE TABLE `run_labels` (
	`dag_id` text NOT NULL,
	`run_seq` integer NOT NULL,
	`label` text NOT NULL,
	`logical_date` text NOT NULL,
	PRIMARY KEY(`dag_id`, `label`, `logical_date`, `run_seq`)
) WITHOUT ROWID;
--> statement-breakpoint
DROP INDEX `runs_by_date`;--> statement-breakpoint
DROP INDEX `runs_by_dag_state`;--> statement-breakpoint
ALTER TABLE `runs` ADD `priority` real;--> statement-breakpoint
ALTER TABLE `runs` ADD `labels` text;--> statement-breakpoint
ALTER TABLE `runs` ADD `run_at` text;--> statement-breakpoint
CREATE INDEX `runs_by_id` ON `runs` (`dag_id`,run_id collate nocase);--> statement-breakpoint
CREATE INDEX `runs_by_key` ON `runs` (`dag_id`,ordering_key collate nocase,`ordering_key`) WHERE ordering_key is not null;--> statement-breakpoint
CREATE INDEX `runs_by_dag_state` ON `runs` (`dag_id`,`state`,`logical_date`,`run_seq`,`ordering_key`,`created_at`,`run_at`) WHERE state <> 'success';