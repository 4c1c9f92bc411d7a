import type { JSX } from "preact";
import { useMemo } from "preact/hooks";

import type { ViewProps } from "../App";
import { flags } from "../command";
import type { Race } from "../engine/answers";
import { useJob } from "../engine/useJob";
import { Command, Status } from "../parts/notices";
import { Player, usePlayback } from "../parts/player";
import { GapChart } from "./GapChart";
import { LineFit } from "./LineFit";
import { Methods } from "./Methods";
import { PathMap } from "./PathMap";
import { raceJob, type RaceJob } from "./plan";
import { Problem } from "./Problem";
import { Update } from "./Update";

export function RaceView({ state, change, catalogue, visit }: ViewProps): JSX.Element {
  const work = useJob<RaceJob, Race>(raceJob(state));
  const { result: race, job } = work;
  const playback = usePlayback(race?.steps ?? 0, state.step, (step) => change({ step }), visit);
  const followed = Math.min(state.followed, (race?.runs.length ?? 1) - 1);
  const run = race?.runs[followed];
  // These do not change from one frame of the animation to the next.
  const controls = useMemo(
    () => (
      <div class="controls">
        <Problem {...{ state, change, catalogue, race }} />
        <Methods {...{ state, change, catalogue, race }} />
      </div>
    ),
    [state, change, catalogue, race],
  );
  const { at } = playback;
  return (
    <>
      <p class="lead">
        Optimizers race downhill. <b>Drag the start</b> on the map, <b>move a learning rate</b>, or
        add a method.
      </p>
      <div class="results" aria-busy={work.isBusy}>
        <Status work={work} />
        {race && run && job && (
          <>
            <Player playback={playback} unit="step" />
            <PathMap
              {...{ race, followed, at }}
              formula={job.plan.function}
              visit={work.isBusy ? null : visit}
              onStart={(start) => change({ start: start.join(",") })}
            />
            <GapChart {...{ race, at }} />
            <Update {...{ race, followed, at, catalogue, change }} />
            {race.data.length > 0 && <LineFit {...{ race, followed, at }} />}
            <Command text={`toy ${flags(job.plan)} --out race`} />
          </>
        )}
      </div>
      {controls}
    </>
  );
}
