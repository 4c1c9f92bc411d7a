import { contours } from "d3-contour";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";

import type { Numbers, Range } from "../engine/answers";
import { useJob } from "../engine/useJob";
import type { Frame } from "../parts/plot";

const [COLUMNS, ROWS] = [128, 90];
const LEVELS = 14;

interface GridJob {
  kind: "grid";
  function: string;
  ranges: [Range, Range];
  columns: number;
  rows: number;
}

/** The regions above each level. The levels are quantiles, which suit any function. */
function regions(values: Numbers): string[] {
  const sorted = Float64Array.from(values.filter((value) => value !== null)).sort();
  const quantile = (level: number): number =>
    sorted[Math.floor(sorted.length * ((level + 0.6) / LEVELS) ** 2)] ?? 0;
  const levels = new Set(Array.from({ length: LEVELS }, (_, level) => quantile(level)));
  const tracer = contours()
    .size([COLUMNS, ROWS])
    .thresholds([...levels]);
  const ring = (points: number[][]): string =>
    "M" + points.map((point) => point.map((place) => place.toFixed(2))).join("L") + "Z";
  return tracer(values.map((value) => value ?? Number.MAX_VALUE)).map(({ coordinates }) =>
    coordinates.flat().map(ring).join(""),
  );
}

/** A function's contour map, which is more shaded where it is higher. */
export function Contours(props: {
  formula: string;
  ranges: [Range, Range];
  frame: Frame;
}): JSX.Element {
  const { formula, ranges, frame } = props;
  const job: GridJob = { kind: "grid", function: formula, ranges, columns: COLUMNS, rows: ROWS };
  const { result } = useJob<GridJob, Numbers>(job);
  const paths = useMemo(() => (result ? regions(result) : []), [result]);
  const across = (frame.right - frame.left) / COLUMNS;
  const up = (frame.top - frame.bottom) / ROWS;
  return (
    <g
      class="contours"
      transform={`translate(${frame.left} ${frame.bottom}) scale(${across} ${up})`}
      fill="var(--relief)"
      fill-opacity="0.024"
      stroke="var(--relief)"
      stroke-opacity="0.3"
      stroke-width={1 / across}
    >
      {paths.map((path, level) => (
        <path key={level} d={path} />
      ))}
    </g>
  );
}
