import type { JSX } from "preact";

import type { ViewProps } from "../App";
import type { Study } from "../engine/answers";
import { rounded } from "../format";
import { Choice, SeedSlider, Slider } from "../parts/controls";
import { SCHEDULES } from "../state";

type Props = Omit<ViewProps, "visit"> & { study?: Study };

export function Settings({ state, change, catalogue, study }: Props): JSX.Element {
  const names = catalogue.methods.map(({ name }) => name);
  const [method = "sgd", rival = ""] = state.theory_methods.split(",");
  const choose = (...methods: string[]): void =>
    change({ theory_methods: methods.filter(Boolean).join(","), theory_lr: null });
  return (
    <div class="card">
      <Slider
        label="Learning rate α"
        value={state.theory_lr ?? rounded(study?.curves[0]?.step_size ?? 0.05, 3)}
        range={[1e-4, 2]}
        limits={[1e-12, 1e6]}
        scale="log"
        onChange={(theory_lr) => change({ theory_lr })}
      />
      {state.theory_lr !== null && (
        <button class="wide" onClick={() => change({ theory_lr: null })}>
          Use the default rates
        </button>
      )}
      <Slider
        label="Batch size"
        value={state.theory_batch}
        range={[1, 100]}
        limits={[1, 1000]}
        scale="whole log"
        onChange={(theory_batch) => change({ theory_batch })}
      />
      <Choice
        label="Schedule"
        value={state.theory_schedule}
        options={SCHEDULES}
        onChange={(theory_schedule) => change({ theory_schedule, theory_lr: null })}
      />
      <Choice label="Method" value={method} options={names} onChange={(to) => choose(to, rival)} />
      <Choice
        label="Compare with"
        value={rival}
        options={[["", "none"], ...names]}
        onChange={(to) => choose(method, to)}
      />
      <details>
        <summary>Steps and runs</summary>
        <Slider
          label="Steps"
          value={state.theory_steps}
          range={[10, 1e5]}
          limits={[1, 1e6]}
          scale="whole log"
          onChange={(theory_steps) => change({ theory_steps })}
        />
        <Slider
          label="Runs"
          value={state.runs}
          range={[2, 1e4]}
          scale="whole log"
          onChange={(runs) => change({ runs })}
        />
        <SeedSlider value={state.seed} onChange={(seed) => change({ seed })} />
      </details>
    </div>
  );
}
