import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";

import type { ViewProps } from "../App";
import { flags, type Options, quoted } from "../command";
import type { Study } from "../engine/answers";
import { useJob } from "../engine/useJob";
import { Command, Message, Status } from "../parts/notices";
import type { State } from "../state";
import { Findings } from "./Findings";
import { MeanChart } from "./MeanChart";
import { Settings } from "./Settings";
import { type Table, Tables, usePenguins } from "./Tables";

type Job =
  | { kind: "bowl"; plan: Options }
  | { kind: "theory"; path: string; target: string; study: Options };

function jobOf(state: State, table?: Table): Job | null {
  const options = {
    optimizer: state.theory_methods.split(","),
    lr: state.theory_lr === null ? [] : [state.theory_lr],
    schedule: [state.theory_schedule],
    steps: state.theory_steps,
    runs: state.runs,
    random_state: state.seed,
  };
  if (state.problem === "bowl") {
    // The thesis's decreasing steps start at 0.5.
    if (state.theory_schedule === "decreasing" && state.theory_lr === null) options.lr = [0.5];
    return { kind: "bowl", plan: { ...options, dim: 1, batch_size: state.theory_batch } };
  }
  const study = { ...options, batch_size: [state.theory_batch], l2: state.l2 };
  return table ? { kind: "theory", path: table.path, target: state.target, study } : null;
}

function commandOf(job: Job): string {
  if (job.kind === "bowl") return `toy ${flags(job.plan)} --out race`;
  const options = flags({ target: job.target, ...job.study });
  return `sgd theory ${quoted(job.path)} ${options} --report theory`;
}

export function TheoremsView({ state, change, catalogue }: ViewProps): JSX.Element {
  const penguins = usePenguins();
  const [own, setOwn] = useState<Table>();
  const table = { bowl: undefined, penguins, file: own }[state.problem];
  const files = useMemo(() => (table ? [table.file] : []), [table]);
  const work = useJob<Job, Study>(jobOf(state, table), files);
  const { result: study, job } = work;
  const lacksFile = state.problem === "file" && !own;
  return (
    <>
      <p class="lead">
        A theorem's bound, drawn over real runs. <b>Raise the learning rate</b> until a hypothesis
        fails, or <b>drop in a table</b> of your own.
      </p>
      <div class="results" aria-busy={work.isBusy}>
        {lacksFile ? (
          <Message
            text={`A link does not hold a table. Drop in ${state.file || "yours"} to go on.`}
          />
        ) : (
          <Status work={work} />
        )}
        {study && job && !lacksFile && (
          <>
            <MeanChart study={study} />
            <Findings study={study} />
            <Command text={commandOf(job)} />
          </>
        )}
      </div>
      <div class="controls">
        <Settings {...{ state, change, catalogue, study }} />
        <Tables {...{ state, change, table, own }} onTable={setOwn} />
      </div>
    </>
  );
}
