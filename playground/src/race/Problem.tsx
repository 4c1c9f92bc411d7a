// The controls for the function, and for how its gradients are drawn.

import type { JSX } from "preact";
import { useState } from "preact/hooks";

import type { ViewProps } from "../App";
import type { Race } from "../engine/answers";
import { Choice, SeedSlider, Slider } from "../parts/controls";
import { SCHEDULES } from "../state";
import { withRates } from "./entrants";

const TYPED = "your formula";
const FIRST_FORMULA = "(x^2 + y - 11)^2 + (x + y^2 - 7)^2";

type Props = Omit<ViewProps, "visit"> & { race?: Race };

export function Problem({ state, change, catalogue, race }: Props): JSX.Element {
  const [draft, setDraft] = useState<string>();
  const isTyped = !catalogue.functions.includes(state.function);
  // The last function's start and rates would not suit the next.
  const choose = (name: string): void =>
    change({
      function: name === TYPED ? FIRST_FORMULA : name,
      methods: withRates(state.methods),
      ...{ start: "", steps: null, step: null, lesson: "" },
    });
  return (
    <div class="card">
      <Choice
        label="Function"
        value={isTyped ? TYPED : state.function}
        options={[...catalogue.functions, TYPED]}
        onChange={choose}
      />
      {isTyped && (
        <label class="typed">
          f(x, y) =
          <input
            type="text"
            aria-label="Formula"
            maxLength={500}
            spellcheck={false}
            autocapitalize="off"
            value={draft ?? state.function}
            onInput={(event) => setDraft(event.currentTarget.value)}
            onChange={(event) => {
              change({ function: event.currentTarget.value });
              setDraft(undefined);
            }}
          />
        </label>
      )}
      <details>
        <summary>Steps, schedule and noise</summary>
        <Slider
          label="Steps"
          value={state.steps ?? race?.steps ?? 100}
          range={[1, 2000]}
          scale="whole log"
          onChange={(steps) => change({ steps })}
        />
        <Choice
          label="Schedule"
          value={state.schedule}
          options={SCHEDULES}
          onChange={(schedule) => change({ schedule })}
        />
        <Choice
          label="Gradient"
          value={state.noise === null ? "drawn" : "exact"}
          options={[
            ["drawn", "of drawn terms"],
            ["exact", "exact + noise"],
          ]}
          onChange={(kind) => change({ noise: kind === "drawn" ? null : 0 })}
        />
        {state.noise !== null && (
          <Slider
            label="Noise"
            value={state.noise}
            range={[0, 10]}
            limits={[0, 100]}
            onChange={(noise) => change({ noise })}
          />
        )}
        <Slider
          label="Batch size"
          value={state.batch}
          range={[1, 100]}
          limits={[1, 1000]}
          scale="whole log"
          onChange={(batch) => change({ batch })}
        />
        <SeedSlider value={state.seed} onChange={(seed) => change({ seed })} />
      </details>
    </div>
  );
}
