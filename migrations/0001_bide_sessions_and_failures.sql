CREATE TABLE `ended_sessions` (
	`expires_at_ms` integer NOT NULL,
	`id` text NOT NULL,
	PRIMARY KEY(`expires_at_ms`, `id`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE INDEX `runs_failed` ON `runs` (`ended_at`,`state`) WHERE state in ('failed', 'degraded');