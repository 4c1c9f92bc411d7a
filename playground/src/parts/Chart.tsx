import type { ComponentChildren, JSX } from "preact";
import { useId, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";

import { saveCsv, saveSvg } from "./export";
import { type Axis, axesOf, bandOf, type Frame, frameOf, pathOf } from "./plot";
import { Mark, type Series } from "./series";

interface Props {
  title: string;
  x: Axis;
  y: Axis;
  series: Series[];
  aspect?: number;
  /** Drawn beneath the series. */
  under?(frame: Frame): ComponentChildren;
  /** Drawn above them. */
  over?(frame: Frame): ComponentChildren;
  /** Shown below the legend. */
  children?: ComponentChildren;
}

export function Chart(props: Props): JSX.Element {
  const { title, x, y, series, aspect = 1.42 } = props;
  const figure = useRef<HTMLElement>(null);
  const [canvas, width] = useWidth();
  const clip = useId();
  const layout = JSON.stringify([width, aspect, x, y]);
  const frame = useMemo(
    () => frameOf(...(JSON.parse(layout) as Parameters<typeof frameOf>)),
    [layout],
  );
  const curves = useMemo(() => series.map((one) => draw(one, frame)), [series, frame]);
  const { left, right, top, bottom, height } = frame;
  return (
    <figure class="card" ref={figure} aria-label={title}>
      <div class="heading">
        <h2>{title}</h2>
        <button onClick={() => figure.current && saveSvg(title, figure.current, frame)}>SVG</button>
        <button onClick={() => saveCsv(title, x, y, series)}>CSV</button>
      </div>
      <div class="canvas" ref={canvas} style={{ height: `${height}px` }}>
        <Axes frame={frame} x={x} y={y} />
        <svg width={width} height={height} fill="none" stroke-linejoin="round">
          <clipPath id={clip}>
            <rect x={left} y={top} width={right - left} height={bottom - top} />
          </clipPath>
          <g clip-path={`url(#${clip})`}>
            {props.under?.(frame)}
            <g class="curves">{curves}</g>
            {props.over?.(frame)}
          </g>
        </svg>
      </div>
      <ul class="legend">
        {series.map((one, index) => (
          <li key={index}>
            <Mark {...one} /> {one.label}
          </li>
        ))}
      </ul>
      {props.children}
    </figure>
  );
}

function Axes({ frame, x, y }: { frame: Frame; x: Axis; y: Axis }): JSX.Element {
  const holder = useRef<HTMLDivElement>(null);
  // eslint-disable-next-line react-hooks/exhaustive-deps -- The frame changes whenever an axis does.
  useLayoutEffect(() => holder.current?.replaceChildren(axesOf(frame, x, y)), [frame]);
  return <div ref={holder} aria-hidden="true" />;
}

function draw(series: Series, frame: Frame): JSX.Element {
  const { color, dash, width = 2.5, opacity, points } = series;
  if (series.shape === "dots") {
    const dots = points.map((point) => frame.toScreen(point));
    return (
      <g fill={color} opacity={opacity}>
        {dots.map(([x, y], index) => (
          <circle key={index} cx={x} cy={y} r={width + 1} />
        ))}
      </g>
    );
  }
  return (
    <g opacity={opacity}>
      {series.band && <path d={bandOf(series, frame)} fill={color} opacity="0.25" />}
      <path d={pathOf(points, frame)} stroke={color} stroke-width={width} stroke-dasharray={dash} />
    </g>
  );
}

function useWidth(): [{ current: HTMLDivElement | null }, number] {
  const element = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(300);
  useLayoutEffect(() => {
    // A view that is hidden has no width.
    const measure = (): void => setWidth((last) => element.current?.clientWidth || last);
    const observer = new ResizeObserver(measure);
    if (element.current) observer.observe(element.current);
    measure();
    return () => observer.disconnect();
  }, []);
  return [element, width];
}
