// The command that does what a job does. A job's options are named as the flags are.

export type Options = Record<string, string | number | (string | number)[] | null | undefined>;

/** A word as a POSIX shell takes it. */
export function quoted(word: string): string {
  return /^[\w.,:=/+-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}

export function flags(options: Options): string {
  const words = Object.entries(options).flatMap(([name, value]) => {
    const text = String(value ?? "");
    if (text === "" || (value === 0 && name !== "noise" && name !== "validation")) return [];
    const flag = name === "random_state" ? "--seed" : `--${name.replaceAll("_", "-")}`;
    return [flag + (text.startsWith("-") ? "=" : " ") + quoted(text)];
  });
  return words.join(" ");
}
