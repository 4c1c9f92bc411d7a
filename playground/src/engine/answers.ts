// What the engine's jobs answer. JSON has null for a number that is not finite.

export type Point = [number, number];
export type Range = [number, number];
export type Numbers = (number | null)[];

export interface Method {
  name: string;
  source: string;
  /** Lines of LaTeX. */
  update: string[];
  constants: { name: string; default: number; is_fraction: boolean }[];
  /** Its usual learning rate, if a network can use it. */
  network_step: number | null;
}

export interface Catalogue {
  methods: Method[];
  functions: string[];
}

/** What one step saw, and what its method kept afterwards. */
export interface Step {
  step_size: number;
  terms: number[];
  gradient: Point;
  memory: Record<string, number[]>;
}

export interface Run {
  name: string;
  label: string;
  step_size: number;
  ending: string;
  points: Point[];
  values: number[];
  /** Empty if the function has no least value. */
  gaps: number[];
  steps: Step[];
}

export interface Race {
  title: string;
  frame: [Range, Range];
  start: Point;
  minima: Point[];
  steps: number;
  /** The data of the line fit. */
  data: Point[];
  runs: Run[];
}

/** A method's mean over runs, beside what is proved of it. */
export interface Curve {
  label: string;
  step_size: number;
  steps: number[];
  mean: Numbers;
  standard_error: Numbers;
  exact: Numbers;
  bound: Numbers;
  theorem: string | null;
  violation: string | null;
}

export interface Study {
  problem: string;
  measure: string;
  constants: [string, number | null][];
  curves: Curve[];
  warnings: string[];
  remarks: string[];
}

export interface Column {
  name: string;
  kind: string;
}

export interface Training {
  /** Only the engine reads it. */
  architecture: object;
  /** The first layer's units, and the height and width of an image. */
  units: number;
  size: [number, number];
  classes: string[];
  images: [number, number];
  /** For each epoch. */
  losses: number[];
  /** From the start, and then for each epoch. */
  accuracies: number[];
}

export interface Guess {
  /** The image that the network was shown. */
  seen: number[];
  probabilities: number[];
}

export interface Boosting {
  csv: string;
  points: Point[];
  grid: number[];
  /** From the constant that it starts with, and then for each round. */
  rounds: { at_points: number[]; on_grid: number[] }[];
}
