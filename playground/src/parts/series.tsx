// What a chart draws, and how its curves are told apart.

import type { JSX } from "preact";

import type { Numbers, Point } from "../engine/answers";

export interface Style {
  color: string;
  /** An SVG dash array. */
  dash?: string;
  width?: number;
  opacity?: number;
}

export interface Series extends Style {
  label: string;
  points: Point[];
  /** By default a line. */
  shape?: "dots";
  /** Half the height of a band at each point. */
  band?: Numbers;
}

const DASHES = [undefined, "9 4", "2 4", "12 4 2 4"];

/** Okabe and Ito's colours, each with a dash pattern so that colour is never the only sign. */
export function styleOf(index: number): Style {
  return { color: `var(--color-${index % 8})`, dash: DASHES[index % DASHES.length] };
}

/** Pairs two lists, and leaves out the places that have no y. */
export function zip(xs: number[], ys: Numbers): Point[] {
  return xs.flatMap((x, i) => (ys[i] == null ? [] : [[x, ys[i]] as Point]));
}

/** Numbers the `ys` from `first`. */
export function numbered(ys: number[], first = 0): Point[] {
  return ys.map((y, i) => [first + i, y]);
}

/** A series' mark in a legend, 28 wide and 12 high. */
export function Mark({ color, dash, shape }: Style & Pick<Series, "shape">): JSX.Element {
  return (
    <svg width="28" height="12" aria-hidden="true">
      {shape === "dots" ? (
        <circle cx="14" cy="6" r="4" fill={color} />
      ) : (
        <path d="M0 6H28" stroke={color} stroke-width="3" stroke-dasharray={dash} />
      )}
    </svg>
  );
}
