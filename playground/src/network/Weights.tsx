// The first layer's weights, as a picture for each unit.

import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";

import type { Training } from "../engine/answers";
import { Pixels } from "./Pixels";

const MOST_SHOWN = 32;

interface Props {
  training: Training;
  /** They start with the first layer's first matrix and its present one, each a unit to a row. */
  weights: Uint8Array<ArrayBuffer>;
}

export function Weights({ training: { units, size }, weights }: Props): JSX.Element {
  const [showsChange, setShowsChange] = useState(true);
  const pixels = size[0] * size[1];
  const pictures = useMemo(() => {
    const floats = new Float32Array(weights.buffer);
    const row = (index: number): Float32Array =>
      floats.subarray(index * pixels, (index + 1) * pixels);
    return Array.from({ length: Math.min(units, MOST_SHOWN) }, (_, unit) => {
      const [first, now] = [row(unit), row(units + unit)];
      return showsChange ? now.map((weight, i) => weight - (first[i] ?? 0)) : now;
    });
  }, [weights, units, pixels, showsChange]);
  return (
    <div class="card">
      <div class="heading">
        <h2>The first layer's weights</h2>
        <button aria-pressed={showsChange} onClick={() => setShowsChange(true)}>
          Change
        </button>
        <button aria-pressed={!showsChange} onClick={() => setShowsChange(false)}>
          Value
        </button>
      </div>
      <div class="units" role="img" aria-label={`The weights of ${pictures.length} units`}>
        {pictures.map((values, unit) => (
          <Pixels key={unit} values={values} size={size} />
        ))}
      </div>
      <small>
        {pictures.length} of {units} units. Ink on blue excites a unit, and ink on orange calms it.
        {showsChange && " The random first weights are taken away, to show what was learnt."}
      </small>
    </div>
  );
}
