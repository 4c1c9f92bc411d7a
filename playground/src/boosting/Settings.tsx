import type { JSX } from "preact";

import type { Point } from "../engine/answers";
import { Choice, SeedSlider, Slider } from "../parts/controls";
import type { Change, State } from "../state";

interface Props {
  state: State;
  change: Change;
  onPoint(point: Point): void;
}

export function Settings({ state, change, onPoint }: Props): JSX.Element {
  const addOutlier = (): void =>
    onPoint([10 * Math.random(), (Math.random() < 0.5 ? -1 : 1) * (7.5 + 2 * Math.random())]);
  return (
    <div class="controls">
      <div class="card">
        <Choice
          label="Loss"
          value={state.loss}
          options={["squared", "absolute", ["huber", "Huber"]]}
          onChange={(loss) => change({ loss })}
        />
        <Slider
          label="Learning rate α"
          value={state.boost_lr}
          range={[0.01, 1]}
          limits={[1e-3, 1]}
          scale="log"
          onChange={(boost_lr) => change({ boost_lr })}
        />
        <Slider
          label="Leaves in a tree"
          value={state.leaves}
          range={[2, 32]}
          scale="whole"
          onChange={(leaves) => change({ leaves })}
        />
        <Slider
          label="Rounds"
          value={state.trees}
          range={[1, 200]}
          scale="whole"
          onChange={(trees) => change({ trees })}
        />
      </div>
      <div class="card">
        <Choice
          label="Data"
          value={state.shape}
          options={["wave", "parabola", "stairs"]}
          onChange={(shape) => change({ shape })}
        />
        <SeedSlider value={state.seed} onChange={(seed) => change({ seed })} />
        <button class="wide" onClick={addOutlier}>
          Add an outlier
        </button>
        <button class="wide" disabled={!state.added} onClick={() => change({ added: "" })}>
          Remove your points
        </button>
      </div>
    </div>
  );
}
