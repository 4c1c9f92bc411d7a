// One round of boosting: the residuals with their tree, and the sum.

import type { JSX } from "preact";

import type { Boosting, Point } from "../engine/answers";
import { Chart } from "../parts/Chart";
import type { Axis } from "../parts/plot";
import { type Series, styleOf, zip } from "../parts/series";
import { Surface } from "../parts/Surface";

const X: Axis = { label: "x", range: [0, 10] };
const DOTS = { shape: "dots", color: "var(--muted)", opacity: 0.8 } as const;

interface Props {
  boosting: Boosting;
  job: { added: Point[]; boost: { lr: number } };
  round: number;
  onPoint(point: Point): void;
}

function difference(after: number[], before: number[]): number[] {
  return after.map((value, i) => value - (before[i] ?? 0));
}

export function Round({ boosting, job, round, onPoint }: Props): JSX.Element | null {
  const { points, grid, rounds } = boosting;
  const [before, after] = [rounds[Math.max(round - 1, 0)], rounds[round]];
  if (!before || !after) return null;
  const [xs, ys] = [points.map(([x]) => x), points.map(([, y]) => y)];
  const tree = difference(after.on_grid, before.on_grid).map((change) => change / job.boost.lr);
  const residuals: Series[] = [
    {
      label: "Residuals before the round",
      points: zip(xs, difference(ys, before.at_points)),
      ...DOTS,
    },
    {
      label: "The tree fitted to them",
      points: zip(grid, tree),
      color: styleOf(1).color,
      width: 3,
    },
  ];
  const sum: Series[] = [
    { label: "Data", points: points.slice(0, points.length - job.added.length), ...DOTS },
    { label: "Your points", points: job.added, shape: "dots", color: styleOf(3).color, width: 5 },
    {
      label: "Before",
      points: zip(grid, before.on_grid),
      color: styleOf(0).color,
      dash: "2 4",
      width: 2,
    },
    { label: "The sum", points: zip(grid, after.on_grid), color: styleOf(0).color, width: 3 },
  ];
  return (
    <>
      <Chart
        title="The sum of the trees"
        x={X}
        y={{ label: "y", range: [-10, 10] }}
        series={sum}
        over={(frame) => <Surface frame={frame} onPoint={onPoint} />}
      />
      <Chart
        title="The residuals and their tree"
        x={X}
        y={{ label: "Residual", range: [-14, 14] }}
        series={round === 0 ? residuals.slice(0, 1) : residuals}
      />
    </>
  );
}
