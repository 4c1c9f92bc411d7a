// The controls for the methods that race.

import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";

import type { ViewProps } from "../App";
import type { Method, Race } from "../engine/answers";
import { useJob } from "../engine/useJob";
import { Choice, Slider } from "../parts/controls";
import { Status } from "../parts/notices";
import { Mark, styleOf } from "../parts/series";
import { type Change, MOST_METHODS, type State } from "../state";
import { type Entrant, parseEntrants, withRates, writeEntrants } from "./entrants";
import { raceJob, type RaceJob } from "./plan";

type Props = Omit<ViewProps, "visit"> & { race?: Race };

export function Methods({ state, change, catalogue, race }: Props): JSX.Element {
  const entrants = parseEntrants(state.methods);
  const replace = (index: number, ...others: Entrant[]): void =>
    change({ methods: writeEntrants(entrants.toSpliced(index, 1, ...others)) });
  return (
    <div class="card">
      {entrants.map((entrant, index) => (
        <fieldset key={index} class="entrant">
          <legend>
            <Mark {...styleOf(index)} /> {entrant.name}
          </legend>
          {entrants.length > 1 && (
            <button aria-label={`Remove ${entrant.name}`} onClick={() => replace(index)}>
              ✕
            </button>
          )}
          <Constants
            entrant={entrant}
            method={catalogue.methods.find(({ name }) => name === entrant.name)}
            rate={race?.runs[index]?.step_size ?? 0.01}
            onChange={(changed) => replace(index, changed)}
          />
        </fieldset>
      ))}
      {entrants.length < MOST_METHODS && (
        <Choice
          label="Add"
          value=""
          options={[["", "a method…"], ...catalogue.methods.map(({ name }) => name)]}
          onChange={(name) => replace(entrants.length, { name, constants: {} })}
        />
      )}
      <BestRates state={state} change={change} />
    </div>
  );
}

interface ConstantsProps {
  entrant: Entrant;
  method?: Method;
  /** The learning rate that it gets if it has none. */
  rate: number;
  onChange(entrant: Entrant): void;
}

function Constants({ entrant, method, rate, onChange }: ConstantsProps): JSX.Element {
  const set = (key: string) => (value: number) =>
    onChange({ ...entrant, constants: { ...entrant.constants, [key]: value } });
  const fractions = method?.constants.filter((constant) => constant.is_fraction) ?? [];
  return (
    <>
      <Slider
        label="Learning rate α"
        value={entrant.constants.lr ?? rate}
        range={[1e-4, 10]}
        limits={[1e-12, 1e6]}
        scale="log"
        onChange={set("lr")}
      />
      {fractions.map(({ name, default: usual }) => (
        <Slider
          key={name}
          label={name.replace("beta", "β").replace("1", "₁").replace("2", "₂")}
          value={entrant.constants[name] ?? usual}
          range={[0, 0.999]}
          onChange={set(name)}
        />
      ))}
    </>
  );
}

/** Does what `--lr best` does, and puts the rates on the sliders. */
function BestRates({ state, change }: { state: State; change: Change }): JSX.Element {
  const job = raceJob({ ...state, methods: withRates(state.methods) }, { lr: ["best"] });
  const text = JSON.stringify(job);
  const [asked, setAsked] = useState("");
  const work = useJob<RaceJob, Race>(asked === text ? job : null);
  const best = asked === text && JSON.stringify(work.job) === text ? work.result : undefined;
  useEffect(() => {
    if (!best) return;
    const rates = best.runs.map((run) => run.step_size);
    change({ methods: withRates(state.methods, rates) });
    setAsked("");
  }, [best, change, state.methods]);
  return (
    <>
      <button class="wide" onClick={() => setAsked(text)}>
        Best rates
      </button>
      {asked === text && <Status work={work} />}
    </>
  );
}
