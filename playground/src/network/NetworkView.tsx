import type { JSX } from "preact";
import { useState } from "preact/hooks";

import type { ViewProps } from "../App";
import { flags, type Options } from "../command";
import type { Training } from "../engine/answers";
import { asset } from "../engine/assets";
import { useJob, type Work } from "../engine/useJob";
import { capitalised } from "../format";
import { Command, Message } from "../parts/notices";
import type { State } from "../state";
import { Curves } from "./Curves";
import { Pad } from "./Pad";
import { type Digits, Settings } from "./Settings";
import { Weights } from "./Weights";

const BUILT_IN = [
  "train-images-idx3-ubyte.gz",
  "train-labels-idx1-ubyte.gz",
  "t10k-images-idx3-ubyte.gz",
  "t10k-labels-idx1-ubyte.gz",
];

interface Job {
  kind: "train";
  path: string;
  net: Options & { epochs: number };
  shared: Options;
}

function jobOf(state: State, { path }: Digits): Job {
  const net = {
    recipe: "thesis",
    layers: state.layers,
    activation: state.activation === "sigmoid" ? null : state.activation,
    optimizer: state.net_method === "sgd" ? null : state.net_method,
    lr: state.net_lr,
    batch_size: state.net_batch,
    epochs: state.epochs,
  };
  return { kind: "train", path, net, shared: { random_state: state.seed } };
}

export function NetworkView({ state, change, catalogue }: ViewProps): JSX.Element {
  const [builtIn] = useState<Digits>(() => ({ path: "mnist-small", files: BUILT_IN.map(asset) }));
  const [own, setOwn] = useState<Digits>();
  const digits = state.digits === "files" ? own : builtIn;
  const work = useJob<Job, Training>(digits ? jobOf(state, digits) : null, digits?.files);
  const { result: training, job, bytes } = work;
  return (
    <>
      <p class="lead">
        The thesis's network learns to read digits, here and now. <b>Draw a digit</b> on the pad, or{" "}
        <b>change a setting</b> to train it again.
      </p>
      <div class="results" aria-busy={work.isBusy}>
        <Message text={work.error && capitalised(work.error)} />
        {digits ? (
          <Progress work={work} epochs={state.epochs} />
        ) : (
          <Message text="A link does not hold files. Drop in the four IDX files to go on." />
        )}
        {digits && training && job && bytes && (
          <>
            <Pad training={training} weights={bytes} />
            <Weights training={training} weights={bytes} />
            <Curves training={training} epochs={job.net.epochs} />
            <Command
              text={`sgd train net ${job.path} ${flags({ ...job.net, ...job.shared })} --report net`}
            />
          </>
        )}
      </div>
      <Settings {...{ state, change, catalogue }} onDigits={setOwn} />
    </>
  );
}

function Progress({ work, epochs }: { work: Work<Job, Training>; epochs: number }): JSX.Element {
  const done = work.result?.losses.length ?? 0;
  const accuracy = work.result?.accuracies.at(-1);
  return (
    <div class="card player">
      <button class="primary" onClick={work.isBusy ? work.stop : work.restart}>
        {work.isBusy ? "Stop" : "Train again"}
      </button>
      <progress aria-label="Epochs done" max={epochs} value={done} />
      <span role="status">
        epoch {done} of {epochs}
        {accuracy !== undefined && `, ${(100 * accuracy).toFixed(1)}% right`}
      </span>
    </div>
  );
}
