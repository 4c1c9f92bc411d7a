import { useEffect, useState } from "preact/hooks";

import type { Attachment } from "./assets";
import { Engine } from "./client";
import type { Reply } from "./worker";

const NO_FILES: Attachment[] = [];

interface Outcome<J, T> {
  /** The latest result, which stays while a later job runs or fails. */
  result?: T;
  /** The job and the bytes that go with the result. */
  job?: J;
  bytes?: Uint8Array<ArrayBuffer>;
  error?: string;
  isStopped?: boolean;
  /** The request that last came to an end. */
  ended?: { text: string; files: Attachment[] };
}

export interface Work<J, T> extends Outcome<J, T> {
  isBusy: boolean;
  stop(): void;
  /** Does the same job again. */
  restart(): void;
}

/** Runs `job` whenever it changes, in a worker of its own. Progress counts as a result. */
export function useJob<J extends object, T>(job: J | null, files = NO_FILES): Work<J, T> {
  const [engine] = useState(() => new Engine());
  const [outcome, setOutcome] = useState<Outcome<J, T>>({});
  const [attempt, setAttempt] = useState(0);
  const text = JSON.stringify(job);

  useEffect(() => {
    const job: J | null = JSON.parse(text);
    if (!job) return engine.stop();
    const onReply = (reply: Reply): void => {
      const ended = reply.kind === "progress" ? undefined : { text, files };
      if (reply.kind === "progress" || reply.kind === "answer") {
        setOutcome({ result: reply.value as T, job, bytes: reply.bytes, ended });
      } else {
        setOutcome((last) => ({ ...last, error: `${reply.value}`, isStopped: false, ended }));
      }
    };
    engine.submit({ job, files, onReply });
  }, [engine, text, files, attempt]);

  const hasEnded = outcome.ended?.text === text && outcome.ended.files === files;
  return {
    ...outcome,
    isBusy: job !== null && !hasEnded,
    isStopped: hasEnded && outcome.isStopped,
    stop: () => {
      engine.stop();
      setOutcome((last) => ({
        ...last,
        error: undefined,
        isStopped: true,
        ended: { text, files },
      }));
    },
    restart: () => {
      setOutcome((last) => ({ ...last, error: undefined, ended: undefined }));
      setAttempt(attempt + 1);
    },
  };
}
