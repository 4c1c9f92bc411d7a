import type { Point } from "./engine/answers";

/** A number to a few digits, for reading. */
export function short(value: number | null | undefined, digits = 4): string {
  if (value == null) return "–";
  const isPlain = value === 0 || (Math.abs(value) >= 1e-3 && Math.abs(value) < 1e6);
  const text = isPlain ? String(rounded(value, digits)) : value.toExponential(digits - 2);
  return text.replaceAll("-", "−");
}

export function rounded(value: number, digits: number): number {
  return Number(value.toPrecision(digits));
}

export function vector(values: number[]): string {
  const text = values.map((value) => short(value)).join(", ");
  return values.length === 1 ? text : `(${text})`;
}

export function parsePoints(text: string): Point[] {
  return text ? text.split(";").map((point) => point.split(",").map(Number) as Point) : [];
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
