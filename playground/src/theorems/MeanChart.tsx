import type { JSX } from "preact";
import { useMemo } from "preact/hooks";

import type { Curve, Study } from "../engine/answers";
import { capitalised } from "../format";
import { Chart } from "../parts/Chart";
import { type Axis, rangeOf } from "../parts/plot";
import { type Series, styleOf, zip } from "../parts/series";

function seriesOf(curve: Curve, index: number, isLog: boolean): Series[] {
  const { color } = styleOf(index);
  // A log axis counts iterates from 1, as the thesis does.
  const places = curve.steps.map((step) => step + Number(isLog));
  const band = curve.standard_error.map((error) => 2 * (error ?? 0));
  const all: Series[] = [
    {
      label: `${curve.label}: ${band.length ? "mean of the runs" : "one run"}`,
      points: zip(places, curve.mean),
      band,
      color,
    },
    { label: `Bound: ${curve.theorem}`, points: zip(places, curve.bound), color, dash: "9 5" },
    {
      label: "Exact expectation",
      points: zip(places, curve.exact),
      ...{ color: "var(--text)", dash: "2 4", width: 2 },
    },
  ];
  return all.filter(({ points }) => points.length > 0);
}

function chartOf({ curves, measure }: Study): { series: Series[]; x: Axis; y: Axis } {
  const last = Math.max(...curves.map(({ steps }) => steps.at(-1) ?? 1), 1);
  // A linear rate is a straight line only against plain steps, and 1/k only against their logarithm.
  const isLog = curves.every(({ label }) => label.startsWith("sgd"));
  const series = curves.flatMap((curve, index) => seriesOf(curve, index, isLog));
  const first = Math.max(...curves.map(({ mean }) => mean[0] ?? 1));
  const heights = series.flatMap(({ points }) => points.map(([, y]) => Math.min(y, 1e4 * first)));
  return {
    series,
    x: isLog
      ? { label: "Iterate k", range: [1, last + 1], isLog }
      : { label: "Step", range: [0, last], isWhole: true },
    y: { label: capitalised(measure), range: rangeOf(heights, true), isLog: true },
  };
}

export function MeanChart({ study }: { study: Study }): JSX.Element {
  const chart = useMemo(() => chartOf(study), [study]);
  return (
    <div class="large">
      <Chart title="The runs and the bound" aspect={1.5} {...chart}>
        <figcaption>The band is two standard errors to each side of the mean.</figcaption>
      </Chart>
    </div>
  );
}
