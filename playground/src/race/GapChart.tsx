import type { JSX } from "preact";
import { useMemo } from "preact/hooks";

import type { Race } from "../engine/answers";
import { Chart } from "../parts/Chart";
import { type Axis, type Frame, rangeOf } from "../parts/plot";
import { numbered, type Series, styleOf } from "../parts/series";

function curvesOf(race: Race): { series: Series[]; y: Axis } {
  const isLog = race.runs.some((run) => run.gaps.length > 0);
  const heights = race.runs.map((run) => (isLog ? run.gaps : run.values));
  const first = heights[0]?.[0] ?? 1;
  // A run that diverges leaves the chart, and does not flatten the others.
  const reach = (isLog ? 1e3 : 1e2) * (Math.abs(first) || 1);
  const shown = heights.flat().map((height) => Math.max(-reach, Math.min(reach, height)));
  const series = race.runs.map(({ label }, index) => ({
    label,
    points: numbered(heights[index] ?? []),
    ...styleOf(index),
  }));
  const label = isLog ? "Gap f − f*" : "Value f";
  return { series, y: { label, range: rangeOf(shown, isLog), isLog } };
}

export function GapChart({ race, at }: { race: Race; at: number }): JSX.Element {
  const { series, y } = useMemo(() => curvesOf(race), [race]);
  const cursor = (frame: Frame): JSX.Element => (
    <>
      <path d={`M${frame.toScreen([at, 1])[0]} 0V${frame.height}`} stroke="var(--muted)" />
      {series.map(({ points, color }, index) => {
        const [x, y] = frame.toScreen(points[at] ?? points.at(-1) ?? [0, 1]);
        return <circle key={index} cx={x} cy={y} r="5" fill={color} />;
      })}
    </>
  );
  return (
    <Chart
      title={y.isLog ? "Gap" : "Value"}
      x={{ label: "Step", range: [0, race.steps], isWhole: true }}
      y={y}
      series={series}
      over={cursor}
    >
      <figcaption>
        {y.isLog
          ? "How far each run is above the least value. Lower is better."
          : "No least value was found, so this is the function's own value."}
      </figcaption>
    </Chart>
  );
}
