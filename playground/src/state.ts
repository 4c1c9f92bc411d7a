// The whole state of the page, and its form in the address.

/** A setting's first value, and how to read another from a link. */
interface Field<T> {
  first: T;
  read(text: string): T | undefined;
}

function choice<const T extends string>(first: T, ...others: T[]): Field<T> {
  return { first, read: (text) => [first, ...others].find((option) => option === text) };
}

function text(first: string, form = /^.{0,500}$/u): Field<string> {
  return { first, read: (text) => (form.test(text) ? text : undefined) };
}

function real<T extends number | null>(first: T, low: number, high: number): Field<T | number> {
  const read = (text: string): number | undefined =>
    text.trim() && Number(text) >= low && Number(text) <= high ? Number(text) : undefined;
  return { first, read };
}

function whole<T extends number | null>(first: T, low: number, high: number): Field<T | number> {
  const field = real(first, low, high);
  return { first, read: (text) => (/^\d+$/.test(text) ? field.read(text) : undefined) };
}

export const MOST_METHODS = 8;
export const MOST_ADDED_POINTS = 50;
export const SCHEDULES = ["fixed", "decreasing", "sqrt", "cosine", "step"] as const;

const NUMBER = String.raw`-?\d{1,12}(\.\d{1,20})?(e[-+]?\d{1,3})?`;
const POINT = `${NUMBER},${NUMBER}`;
const METHOD = String.raw`[a-z-]{1,20}(:\w{1,20}=${NUMBER}){0,9}`;

function list(item: string, separator: string, most: number): RegExp {
  return new RegExp(`^${item}(${separator}${item}){0,${most - 1}}$`);
}

// A null is left to the engine, as a flag that is not given would be.
const FIELDS = {
  view: choice("race", "theorems", "network", "boosting"),
  lesson: text("", /^\d[a-z]$/),
  seed: whole(0, 0, 1e9),

  function: text("valley"),
  methods: text("sgd,momentum,adam", list(METHOD, ",", MOST_METHODS)),
  start: text("", list(POINT, ";", 1)),
  steps: whole(null, 1, 2000),
  schedule: choice(...SCHEDULES),
  noise: real(null, 0, 100),
  batch: whole(1, 1, 1000),
  followed: whole(1, 0, MOST_METHODS - 1),
  step: whole(null, 0, 2000),

  problem: choice("bowl", "penguins", "file"),
  file: text(""),
  target: text("body_mass_g"),
  theory_methods: text("sgd", list(METHOD, ",", 2)),
  theory_lr: real(null, 1e-12, 1e6),
  theory_batch: whole(1, 1, 1000),
  theory_schedule: choice(...SCHEDULES),
  theory_steps: whole(200, 1, 1e6),
  runs: whole(100, 2, 1e4),
  l2: real(0, 0, 1e6),

  digits: choice("small", "files"),
  layers: text("32,32", list("\\d{1,3}", ",", 6)),
  activation: choice("sigmoid", "tanh", "relu"),
  net_method: text("sgd", list(METHOD, ",", 1)),
  net_lr: real(0.1, 1e-12, 1e6),
  net_batch: whole(1, 1, 1000),
  epochs: whole(10, 1, 100),

  shape: choice("wave", "parabola", "stairs"),
  added: text("", list(POINT, ";", MOST_ADDED_POINTS)),
  loss: choice("squared", "absolute", "huber"),
  trees: whole(40, 1, 200),
  boost_lr: real(0.3, 1e-3, 1),
  leaves: whole(4, 2, 32),
  round: whole(null, 0, 200),
};

export type State = { [K in keyof typeof FIELDS]: (typeof FIELDS)[K]["first"] };
export type Change = (changes: Partial<State>) => void;

const fields: Map<string, Field<unknown>> = new Map(Object.entries(FIELDS));

export const FIRST = Object.fromEntries(
  [...fields].map(([key, field]) => [key, field.first]),
) as State;

/** The settings in a link's `hash`, and a complaint about any that cannot be used. */
export function readLink(hash: string): { given: Partial<State>; complaint?: string } {
  const given: Record<string, unknown> = {};
  const unusable: string[] = [];
  for (const [key, text] of new URLSearchParams(hash.replace(/^#/, ""))) {
    const value = text === "" && fields.get(key)?.first === "" ? "" : fields.get(key)?.read(text);
    if (value === undefined) unusable.push(`${key}=${text}`.slice(0, 40));
    else given[key] = value;
  }
  if (unusable.length === 0) return { given };
  const named = unusable.slice(0, 5).join(", ");
  return { given, complaint: `Part of this link could not be read, and was left out: ${named}` };
}

/** The settings that differ from their first values. */
export function writeLink(state: State): string {
  // The view is always there, so that no state is taken for a lesson's own.
  const isWritten = ([key, value]: [string, unknown]): boolean =>
    key === "view" || value !== fields.get(key)?.first;
  const changed = Object.entries(state).filter(isWritten);
  const query = new URLSearchParams(changed.map(([key, value]) => [key, String(value)]));
  // These are allowed in a fragment, and make it easier to read.
  return "#" + query.toString().replace(/%(2C|3A|3B|3D)/g, decodeURIComponent);
}
