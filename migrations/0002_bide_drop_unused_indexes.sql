DROP INDEX `audit_by_run`;--> statement-breakpoint
DROP INDEX `runs_late_by_dag`;--> statement-breakpoint
DROP INDEX `runs_by_backfill`;