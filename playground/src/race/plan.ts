import type { Options } from "../command";
import { parsePoints } from "../format";
import type { State } from "../state";

export interface RaceJob {
  kind: "race";
  plan: Options & { function: string };
}

/** The job whose options are `toy`'s flags. */
export function raceJob(state: State, more: Options = {}): RaceJob {
  const plan = {
    function: state.function,
    optimizer: state.methods.split(","),
    start: parsePoints(state.start)[0],
    steps: state.steps,
    schedule: state.schedule === "fixed" ? [] : [state.schedule],
    noise: state.noise,
    batch_size: state.batch === 1 ? null : state.batch,
    random_state: state.seed,
    ...more,
  };
  return { kind: "race", plan };
}
