// A list of methods as `--optimizer` spells it: `sgd:lr=0.1,adam:beta1=0.8`.

export interface Entrant {
  name: string;
  constants: Record<string, number>;
}

export function parseEntrants(text: string): Entrant[] {
  return text.split(",").map((entrant) => {
    const [name = "", ...settings] = entrant.split(":");
    const pairs = settings.map((setting) => setting.split("="));
    return { name, constants: Object.fromEntries(pairs.map(([key, x]) => [key, Number(x)])) };
  });
}

export function writeEntrants(entrants: Entrant[]): string {
  const write = ({ name, constants }: Entrant): string =>
    [name, ...Object.entries(constants).map(([key, value]) => `${key}=${value}`)].join(":");
  return entrants.map(write).join(",");
}

/** The same methods with these learning rates, or with none. */
export function withRates(text: string, rates: number[] = []): string {
  const entrants = parseEntrants(text);
  entrants.forEach(({ constants }, index) => {
    if (rates[index] === undefined) delete constants.lr;
    else constants.lr = rates[index];
  });
  return writeEntrants(entrants);
}
