import type { JSX } from "preact";

import type { Point, Run } from "../engine/answers";
import type { Frame } from "../parts/plot";

/** The longer arrow's length, in pixels. At true scale they would soon be too short to see. */
const LONGEST = 70;

/** The two pulls on the step that led to iterate `at`: the gradient, and any momentum from before. */
export function Arrows({ run, at, frame }: { run?: Run; at: number; frame: Frame }): JSX.Element {
  const [from, step] = [run?.points[at - 1], run?.steps[at - 1]];
  if (!from || !step) return <></>;
  const momentum = run?.steps[at - 2]?.memory.m ?? [0, 0];
  const longest = Math.max(Math.hypot(...step.gradient), Math.hypot(...momentum));
  const downhill = ([x = 0, y = 0]: number[]): Point => [
    (-x / longest) * LONGEST,
    (y / longest) * LONGEST,
  ];
  return (
    <g class="arrows" transform={`translate(${frame.toScreen(from)})`}>
      <Arrow to={downhill(step.gradient)} name="−g" />
      <Arrow to={downhill(momentum)} name="−m" dash="5 3" />
    </g>
  );
}

function Arrow({
  to: [x, y],
  name,
  dash,
}: {
  to: Point;
  name: string;
  dash?: string;
}): JSX.Element {
  const length = Math.hypot(x, y);
  if (!(length >= 1)) return <></>;
  const beyond = (length + 14) / length;
  return (
    <g fill="var(--text)">
      <g transform={`rotate(${(Math.atan2(y, x) * 180) / Math.PI})`}>
        <path
          d={`M0 0H${length - 4}`}
          stroke="var(--text)"
          stroke-width="2"
          stroke-dasharray={dash}
        />
        <path d={`M${length} 0l-10 -5v10Z`} />
      </g>
      <text
        x={x * beyond}
        y={y * beyond + 5}
        text-anchor="middle"
        font-size="14"
        font-style="italic"
      >
        {name}
      </text>
    </g>
  );
}
