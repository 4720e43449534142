import { useQuery } from "@tanstack/react-query";
import type { LogLine, Run, TaskInstance } from "bide/client";
import { memo, type ReactNode, useLayoutEffect, useRef } from "react";
import { isTaskFinished } from "../../../contract/states.ts";
import { api, POLL_MS } from "../../data/api.ts";
import { withLocalTimes } from "../../format/time.ts";
import { Loaded } from "../../ui/feedback.tsx";
import { Time } from "../../ui/time.tsx";

interface Followed {
  lines: LogLine[];
  cursor?: string;
  stale?: true;
  /** When the instance had ended, as of the answer that said its log was complete. A clear changes that. */
  completeAt?: string | null;
}

const tones = { debug: "idle", info: "idle", warn: "wait", error: "bad" };

const Line = memo(function Line({ line, startsTry }: { line: LogLine; startsTry: boolean }): ReactNode {
  // A stack trace would push everything else out of view, so all but a message's first line is folded.
  const [first, ...rest] = withLocalTimes(line.message).trimEnd().split("\n");
  const head = (
    <>
      {line.level !== "info" && (
        <strong className="toned" data-tone={tones[line.level]}>
          {line.level}{" "}
        </strong>
      )}
      {first}
    </>
  );
  return (
    <>
      {startsTry && <div className="log-try">Try {line.tryNumber}</div>}
      <div className="log-line">
        <Time at={line.at} as="clock" />
        {rest.length === 0 ? (
          <span className="wrap">{head}</span>
        ) : (
          <details className="wrap">
            <summary>{head}</summary>
            {rest.join("\n")}
          </details>
        )}
      </div>
    </>
  );
});

/** Follows the end, unless the reader has scrolled away from it. */
function Tail({ lines }: { lines: LogLine[] }): ReactNode {
  const box = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  useLayoutEffect(() => {
    if (following.current) box.current?.scrollTo({ top: box.current.scrollHeight });
  }, [lines.length]);
  const severalTries = lines[0]?.tryNumber !== lines.at(-1)?.tryNumber;
  return (
    <div
      ref={box}
      className="code mono logs"
      role="log"
      aria-label="Log lines"
      tabIndex={0}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        following.current = scrollHeight - scrollTop - clientHeight < 24;
      }}
    >
      {lines.map((line, index) => (
        <Line key={index} line={line} startsTry={severalTries && line.tryNumber !== lines[index - 1]?.tryNumber} />
      ))}
    </div>
  );
}

export function Logs({
  run,
  instance: { taskId, mapIndex, state, endedAt },
}: {
  run: Run;
  instance: TaskInstance;
}): ReactNode {
  const log = useQuery<Followed>({
    queryKey: ["logs", run.dagId, run.runId, run.createdAt, taskId, mapIndex],
    // Asks only for the lines since the last answer.
    async queryFn({ client, queryKey }) {
      let { lines, cursor } = client.getQueryData<Followed>(queryKey) ?? { lines: [] };
      for (;;) {
        const page = await api.listLogs(run.dagId, run.runId, taskId, { mapIndex, cursor });
        if (page.items.length > 0) lines = [...lines, ...page.items];
        cursor = page.nextCursor ?? page.followCursor ?? cursor;
        if (page.nextCursor === null) {
          return { lines, cursor, stale: page.stale, completeAt: page.finished ? endedAt : undefined };
        }
      }
    },
    refetchInterval: (query) => (isTaskFinished(state) && query.state.data?.completeAt === endedAt ? false : POLL_MS),
    structuralSharing: false,
  });
  const nothing = isTaskFinished(state) ? "Nothing was logged." : "Nothing yet. New lines appear as they are written.";
  return (
    <Loaded query={log}>
      {({ lines }) => (lines.length > 0 ? <Tail lines={lines} /> : <p className="muted">{nothing}</p>)}
    </Loaded>
  );
}
