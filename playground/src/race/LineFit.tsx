// The line fit as data: each iterate is a line, and each term a point.

import type { JSX } from "preact";

import type { Point, Race } from "../engine/answers";
import { Chart } from "../parts/Chart";
import { rangeOf } from "../parts/plot";
import { type Series, styleOf } from "../parts/series";

export function LineFit(props: { race: Race; followed: number; at: number }): JSX.Element {
  const { race, followed, at } = props;
  const times = rangeOf(race.data.map(([t]) => t));
  const lines = race.runs.map(({ label, points }, index): Series => {
    const [intercept, slope] = points[at] ?? points.at(-1) ?? [0, 0];
    const ends = times.map((t): Point => [t, intercept + slope * t]);
    return { label, points: ends, ...styleOf(index) };
  });
  const step = race.runs[followed]?.steps[at - 1];
  // A step that draws nothing sees every point.
  const drawn = race.data.filter((_, i) => step?.terms.length === 0 || step?.terms.includes(i));
  const { color } = styleOf(followed);
  return (
    <Chart
      title="The data and the lines"
      x={{ label: "t", range: times }}
      y={{ label: "b", range: rangeOf([-1.5, ...race.data.map(([, b]) => b)]) }}
      aspect={2.2}
      series={[
        { label: "Data", points: race.data, shape: "dots", color: "var(--muted)" },
        {
          label: "Drawn in this step",
          points: drawn,
          shape: "dots",
          color,
          width: 8,
          opacity: 0.7,
        },
        ...lines,
      ]}
    />
  );
}
