// For people's own SQL. Bide itself reads a run's instances from its object.
import { sql } from "drizzle-orm";
import { sqliteView } from "drizzle-orm/sqlite-core";

export const taskInstances = sqliteView("task_instances", {}).as(sql`select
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
from instance_pages as page, json_each(page.instances) as instance`);

// Between a failed try and the next, the instance still carries the number of a try that is already replaced.
export const tries = sqliteView("tries", {}).as(sql`select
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
)`);
