import type { JSX } from "preact";

import type { ViewProps } from "../App";
import { flags, type Options } from "../command";
import type { Boosting, Point } from "../engine/answers";
import { useJob } from "../engine/useJob";
import { parsePoints } from "../format";
import { save } from "../parts/export";
import { Command, Formula, Status } from "../parts/notices";
import { Player, usePlayback } from "../parts/player";
import { MOST_ADDED_POINTS, type State } from "../state";
import { Round } from "./Round";
import { Settings } from "./Settings";

const GRADIENTS = {
  squared: String.raw`-\partial\ell/\partial F = r`,
  absolute: String.raw`-\partial\ell/\partial F = \operatorname{sign}(r)`,
  huber: String.raw`-\partial\ell/\partial F = \max(-\delta, \min(\delta, r))`,
};

interface Job {
  kind: "boost";
  shape: string;
  added: Point[];
  seed: number;
  boost: Options & { lr: number };
  shared: Options;
}

function jobOf({ shape, added, seed, trees, boost_lr, leaves, loss }: State): Job {
  const boost = { trees, lr: boost_lr, leaves, min_leaf: 3 };
  const shared = { loss, validation: 0 };
  return { kind: "boost", shape, added: parsePoints(added), seed, boost, shared };
}

function commandOf({ boost, shared }: Job, round: number): string {
  const options = flags({ ...boost, trees: Math.max(round, 1), ...shared });
  return (
    `sgd train boost points.csv --target y ${options} --out points.safetensors && ` +
    "sgd predict points.safetensors points.csv --out fitted.csv"
  );
}

export function BoostingView({ state, change, visit }: ViewProps): JSX.Element {
  const work = useJob<Job, Boosting>(jobOf(state));
  const { result: boosting, job } = work;
  const last = (boosting?.rounds.length ?? 1) - 1;
  const playback = usePlayback(last, state.round, (round) => change({ round }), visit);
  const add = (point: Point): void => {
    const points = [...parsePoints(state.added), point.map((c) => Number(c.toFixed(2)))];
    change({ added: points.slice(-MOST_ADDED_POINTS).join(";") });
  };
  return (
    <>
      <p class="lead">
        Gradient descent with trees for steps. <b>Click the chart of the sum</b> to add outliers,
        and then <b>switch the loss</b>.
      </p>
      <div class="results" aria-busy={work.isBusy}>
        <Status work={work} />
        {boosting && job && (
          <>
            <Player playback={playback} unit="round" />
            <Round {...{ boosting, job }} round={playback.at} onPoint={add} />
            <div class="card whole sides">
              <div>
                <Formula latex={String.raw`r = y - F(x), \qquad ` + GRADIENTS[state.loss]} />
                <Formula latex={String.raw`F \leftarrow F + \alpha \cdot \text{tree}`} />
              </div>
              <p>
                Each tree is split to fit the negative gradient. Each leaf then takes the value that
                suits the residuals in it best, and the share α of the tree is added to the sum.
              </p>
            </div>
            <Command text={commandOf(job, playback.at)}>
              <button onClick={() => save("points.csv", boosting.csv)}>Save points.csv</button>
            </Command>
          </>
        )}
      </div>
      <Settings state={state} change={change} onPoint={add} />
    </>
  );
}
