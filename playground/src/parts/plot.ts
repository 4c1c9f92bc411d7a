// Series as an SVG, by Observable Plot.

import * as Plot from "@observablehq/plot";

import type { Point, Range } from "../engine/answers";
import type { Series } from "./series";

export interface Axis {
  label: string;
  range: Range;
  isLog?: boolean;
  isWhole?: boolean;
}

/** Where a chart's points fall on the screen. */
export interface Frame {
  width: number;
  height: number;
  left: number;
  right: number;
  top: number;
  bottom: number;
  toScreen(point: Point): Point;
  fromScreen(point: Point): Point;
}

const MARGINS = { marginLeft: 58, marginRight: 28, marginTop: 12, marginBottom: 44 };

/** The range of some values, with room to spare. A log range has at most 18 powers of ten. */
export function rangeOf(values: number[], isLog = false): Range {
  const shown = values.filter((value) => Number.isFinite(value) && (!isLog || value > 0));
  if (shown.length === 0) return isLog ? [0.1, 1] : [0, 1];
  const low = shown.reduce((a, b) => Math.min(a, b));
  const high = shown.reduce((a, b) => Math.max(a, b));
  if (isLog) return [Math.max(low, high * 1e-18) / 2, high * 2];
  const room = 0.06 * (high - low || Math.abs(high) || 1);
  return [low - room, high + room];
}

/** The share of an axis at which a value lies. It is capped, since SVG fails on vast numbers. */
function shareOf({ range: [low, high], isLog }: Axis, value: number): number {
  if (isLog)
    return Math.max(0.002, Math.min(1e4, Math.log(value / low) / Math.log(high / low) || 0));
  return Math.max(-1e4, Math.min(1e4, (value - low) / (high - low)));
}

/** `aspect` is the width over the height of the area inside the axes. */
export function frameOf(width: number, aspect: number, x: Axis, y: Axis): Frame {
  const [left, right, top] = [MARGINS.marginLeft, width - MARGINS.marginRight, MARGINS.marginTop];
  const bottom = top + Math.round((right - left) / aspect);
  const between = ([low, high]: Range, share: number): number => low + share * (high - low);
  return {
    ...{ width, height: bottom + MARGINS.marginBottom, left, right, top, bottom },
    toScreen: (point) => [
      between([left, right], shareOf(x, point[0])),
      between([bottom, top], shareOf(y, point[1])),
    ],
    fromScreen: (point) => [
      between(x.range, (point[0] - left) / (right - left)),
      between(y.range, (point[1] - bottom) / (top - bottom)),
    ],
  };
}

/** An SVG path through some points. */
export function pathOf(points: Point[], frame: Frame): string {
  const places = points.map((point) => frame.toScreen(point).map((place) => place.toFixed(1)));
  return places.length ? "M" + places.join("L") : "";
}

/** The outline of a series' band. */
export function bandOf({ points, band }: Series, frame: Frame): string {
  const edge = (sign: number): Point[] =>
    points.map(([x, y], i) => [x, y + sign * (band?.[i] ?? 0)]);
  return pathOf([...edge(1), ...edge(-1).reverse()], frame) + "Z";
}

function powerOfTen(value: number): string {
  const exponent = Math.round(Math.log10(value));
  if (exponent >= -2 && exponent <= 4) return String(10 ** exponent);
  const raised = [...String(exponent)].map((sign) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[Number(sign)] ?? "⁻");
  return "10" + raised.join("");
}

function scaleOf({ label, range, isLog, isWhole }: Axis, most: number): Plot.ScaleOptions {
  const common = { label, domain: range, labelAnchor: "center", labelArrow: "none" } as const;
  if (!isLog) {
    const ticks = isWhole ? Math.min(most, range[1] - range[0]) : most;
    return { ...common, ticks, tickFormat: isWhole ? "d" : ".6~g" };
  }
  const [first, last] = [Math.ceil(Math.log10(range[0])), Math.floor(Math.log10(range[1]))];
  if (last - first < 1) return { ...common, type: "log", ticks: most, tickFormat: ".3~g" };
  const stride = Math.ceil((last - first + 1) / most);
  const exponents = Array.from({ length: last - first + 1 }, (_, i) => first + i);
  const ticks = exponents.filter((power) => power % stride === 0).map((power) => 10 ** power);
  return { ...common, type: "log", ticks, tickFormat: powerOfTen };
}

/** The axes and the grid. They change seldom, so the curves are drawn over them apart. */
export function axesOf({ width, height }: Frame, x: Axis, y: Axis): Element {
  return Plot.plot({
    ...{ width, height, ...MARGINS },
    style: { fontSize: "13px", fontFamily: "system-ui, sans-serif", color: "var(--muted)" },
    x: scaleOf(x, Math.max(3, Math.floor(width / 90))),
    y: { ...scaleOf(y, Math.max(3, Math.floor(height / 50))), grid: true },
    marks: [Plot.frame({ strokeOpacity: 0.3 })],
  });
}
