// The paths on the contour map, with the start that can be dragged.

import type { JSX } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";

import type { Point, Race, Range, Run } from "../engine/answers";
import { vector } from "../format";
import { Chart } from "../parts/Chart";
import { type Frame, pathOf } from "../parts/plot";
import { type Series, styleOf } from "../parts/series";
import { pointAt, Surface } from "../parts/Surface";
import { Arrows } from "./Arrows";
import { Contours } from "./Contours";

const STAR = "M0-9 2.4-3 8.6-2.8 3.8 1.2 5.3 7.3 0 4-5.3 7.3-3.8 1.2-8.6-2.8-2.4-3Z";
const KEYS: Record<string, Point> = {
  ArrowLeft: [-8, 0],
  ArrowRight: [8, 0],
  ArrowUp: [0, -8],
  ArrowDown: [0, 8],
};

interface Props {
  race: Race;
  formula: string;
  /** Null while the race that is shown is out of date. */
  visit: number | null;
  followed: number;
  at: number;
  onStart(start: Point): void;
}

export function PathMap({ race, formula, visit, followed, at, onStart }: Props): JSX.Element {
  const [ranges, refit] = useRanges(race, formula, visit);
  const series = useMemo(() => race.runs.map(wholePath), [race]);
  const [x, y] = ranges;
  // A thousandth of the map is fine enough, and keeps the command short.
  const decimals = Math.max(0, Math.min(20, Math.ceil(3 - Math.log10(x[1] - x[0]))));
  const move = (to: Point): void => onStart(to.map((c) => Number(c.toFixed(decimals))) as Point);
  const over = (frame: Frame): JSX.Element => (
    <>
      {race.minima.map((minimum, index) => (
        <path key={index} d={STAR} transform={shift(minimum, frame)} fill="var(--text)" />
      ))}
      {race.runs.map((run, index) => (
        <PathSoFar key={index} {...{ run, index, at, frame }} />
      ))}
      <Arrows run={race.runs[followed]} at={at} frame={frame} />
      <Surface frame={frame} onPoint={move} />
      <Start start={race.start} frame={frame} onMove={move} />
    </>
  );
  return (
    <Chart
      title="Paths"
      x={{ label: "x", range: x }}
      y={{ label: "y", range: y }}
      series={series}
      under={(frame) => <Contours {...{ formula, ranges, frame }} />}
      over={over}
    >
      <figcaption>
        {race.title}. Shading is higher ground{race.minima.length > 0 && ", and ★ is the minimum"}.{" "}
        <button onClick={refit}>Fit the map to the paths</button>
      </figcaption>
    </Chart>
  );
}

/** The map stays still under the sliders and the start. It moves for another function or link. */
function useRanges(
  race: Race,
  formula: string,
  visit: number | null,
): [[Range, Range], () => void] {
  const [fits, setFits] = useState(0);
  const held = useRef({ formula, visit, fits, ranges: race.frame });
  const last = held.current;
  if (formula !== last.formula || fits !== last.fits || (visit ?? last.visit) !== last.visit) {
    held.current = { formula, visit: visit ?? last.visit, fits, ranges: race.frame };
  }
  return [held.current.ranges, () => setFits(fits + 1)];
}

function wholePath({ label, points }: Run, index: number): Series {
  return { label, points, ...styleOf(index), width: 1.5, opacity: 0.35 };
}

function shift(point: Point, frame: Frame): string {
  return `translate(${frame.toScreen(point)})`;
}

function PathSoFar(props: { run: Run; index: number; at: number; frame: Frame }): JSX.Element {
  const points = props.run.points.slice(0, props.at + 1);
  const { color, dash } = styleOf(props.index);
  const [x, y] = props.frame.toScreen(points.at(-1) ?? [0, 0]);
  return (
    <>
      <path
        d={pathOf(points, props.frame)}
        stroke={color}
        stroke-width="2.5"
        stroke-dasharray={dash}
      />
      <circle cx={x} cy={y} r="6" fill={color} stroke="var(--card)" stroke-width="2" />
    </>
  );
}

function Start(props: { start: Point; frame: Frame; onMove(to: Point): void }): JSX.Element {
  const { start, frame, onMove } = props;
  const nudge = (event: KeyboardEvent): void => {
    const by = KEYS[event.key];
    if (!by) return;
    event.preventDefault();
    const [x, y] = frame.toScreen(start);
    onMove(frame.fromScreen([x + by[0], y + by[1]]));
  };
  return (
    <g
      class="start"
      transform={shift(start, frame)}
      tabindex={0}
      role="application"
      aria-label={`The start, at ${vector(start)}. Arrow keys move it.`}
      onKeyDown={nudge}
      onTouchStart={(event) => event.preventDefault()}
      onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
      onPointerMove={(event) => {
        if (event.currentTarget.hasPointerCapture(event.pointerId)) onMove(pointAt(event, frame));
      }}
    >
      <circle r="22" pointer-events="all" />
      <circle r="9" fill="var(--card)" fill-opacity="0.6" stroke="var(--text)" stroke-width="3" />
      <text y="-16" text-anchor="middle" fill="var(--text)" font-size="14" font-weight="600">
        start
      </text>
    </g>
  );
}
