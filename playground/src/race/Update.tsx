// One step's update: its formula, and its numbers.

import type { JSX } from "preact";

import type { Catalogue, Race, Run } from "../engine/answers";
import { capitalised, short, vector } from "../format";
import { Formula } from "../parts/notices";
import { Mark, styleOf } from "../parts/series";
import type { Change } from "../state";

interface Props {
  race: Race;
  followed: number;
  at: number;
  catalogue: Catalogue;
  change: Change;
}

/** The quantities in step `k`, which counts from 1. */
function quantities(run: Run, k: number): [string, string][] {
  const [from, to, step] = [run.points[k - 1], run.points[k], run.steps[k - 1]];
  if (!from || !to || !step) return [["x", vector(run.points[0] ?? [])]];
  const memory = Object.entries(step.memory).map(([name, now]): [string, string] => {
    const before = run.steps[k - 2]?.memory[name] ?? now.map(() => 0);
    return [name.replaceAll("_", " "), `${vector(before)} → ${vector(now)}`];
  });
  return [
    ["α", short(step.step_size)],
    ["g", vector(step.gradient)],
    ...memory.filter(([name]) => name !== "x"),
    ["x", `${vector(from)} → ${vector(to)}`],
    ["f", `${short(run.values[k - 1])} → ${short(run.values[k])}`],
  ];
}

export function Update({ race, followed, at, catalogue, change }: Props): JSX.Element | null {
  const run = race.runs[followed];
  if (!run) return null;
  const method = catalogue.methods.find(({ name }) => name === run.name);
  const k = Math.min(at, run.points.length - 1);
  const hasEnded = k === run.points.length - 1 && (run.ending !== "" || k < race.steps);
  return (
    <div class={race.data.length ? "card update" : "card update whole"}>
      <div class="heading">
        <h2>Step {k} of</h2>
        {race.runs.map(({ name }, index) => (
          <button
            key={index}
            aria-pressed={index === followed}
            onClick={() => change({ followed: index })}
          >
            <Mark {...styleOf(index)} /> {name}
          </button>
        ))}
      </div>
      <div class="sides">
        <div>
          {method?.update.map((latex) => (
            <Formula key={latex} latex={latex} />
          ))}
          <small>{method?.source}</small>
        </div>
        <dl>
          {quantities(run, k).map(([name, value]) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ))}
        </dl>
      </div>
      <small>
        {hasEnded && <b>{capitalised(run.ending || "converged")}. </b>}
        The arrows on the map show this step's gradient, −g, and any momentum that it began with,
        −m. They are enlarged alike.
      </small>
    </div>
  );
}
