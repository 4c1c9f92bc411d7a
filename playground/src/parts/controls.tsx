import type { JSX } from "preact";
import { useId, useState } from "preact/hooks";

import { rounded } from "../format";

interface SliderProps {
  label: string;
  value: number;
  range: [number, number];
  /** By default the slider is linear. */
  scale?: "log" | "whole" | "whole log";
  /** What may be typed, if that is more than the range. */
  limits?: [number, number];
  onChange(value: number): void;
}

/** A slider, with a box in which to type its number. */
export function Slider(props: SliderProps): JSX.Element {
  const { label, value, range, scale, onChange } = props;
  const [low, high] = props.limits ?? range;
  const id = useId();
  const isLog = scale?.endsWith("log");
  const isWhole = scale?.startsWith("whole");
  const place = (number: number): number => (isLog ? Math.log10(number) : number);
  const slide = (to: number): void => {
    const number = isLog ? rounded(10 ** to, isWhole ? 2 : 3) : to;
    // A key must not be stuck on a small whole number by rounding.
    const away = number > value ? Math.ceil : Math.floor;
    onChange(Math.min(high, Math.max(low, isWhole ? away(number) : number)));
  };
  return (
    <div class="slider">
      <label for={id}>{label}</label>
      <TypedNumber {...{ id, value, low, high, isWhole, onChange }} />
      <input
        type="range"
        aria-label={`${label}, slider`}
        aria-valuetext={String(value)}
        min={place(range[0])}
        max={place(range[1])}
        step={isLog ? (isWhole ? 0.05 : 0.01) : isWhole ? 1 : 0.001}
        value={place(Math.max(value, range[0]))}
        onInput={(event) => slide(event.currentTarget.valueAsNumber)}
      />
    </div>
  );
}

interface TypedNumberProps {
  id: string;
  value: number;
  low: number;
  high: number;
  isWhole?: boolean;
  onChange(value: number): void;
}

function TypedNumber({ id, value, low, high, isWhole, onChange }: TypedNumberProps): JSX.Element {
  const [draft, setDraft] = useState<string>();
  const commit = (input: HTMLInputElement): void => {
    if (!input.reportValidity()) return;
    setDraft(undefined);
    onChange(input.valueAsNumber);
  };
  return (
    <input
      id={id}
      type="number"
      required
      min={low}
      max={high}
      step={isWhole ? 1 : "any"}
      value={draft ?? value}
      onInput={(event) => setDraft(event.currentTarget.value)}
      onChange={(event) => commit(event.currentTarget)}
      onBlur={() => setDraft(undefined)}
    />
  );
}

interface ChoiceProps<T> {
  label: string;
  value: T;
  /** Each is a value, or a value and its name. */
  options: readonly (T | readonly [T, string])[];
  onChange(value: T): void;
}

export function Choice<T extends string>(props: ChoiceProps<T>): JSX.Element {
  const id = useId();
  const named = props.options.map((option) =>
    typeof option === "string" ? [option, option] : option,
  );
  // A link may hold a value that the menu does not offer.
  if (!named.some(([value]) => value === props.value)) named.push([props.value, props.value]);
  return (
    <div class="choice">
      <label for={id}>{props.label}</label>
      <select
        id={id}
        value={props.value}
        onChange={(event) => props.onChange(event.currentTarget.value as T)}
      >
        {named.map(([value, name]) => (
          <option key={value} value={value}>
            {name}
          </option>
        ))}
      </select>
    </div>
  );
}

export function SeedSlider(props: { value: number; onChange(seed: number): void }): JSX.Element {
  return <Slider label="Random seed" range={[0, 50]} limits={[0, 1e9]} scale="whole" {...props} />;
}

interface DropProps {
  label: string;
  multiple?: boolean;
  onFiles(files: File[]): void;
}

/** A place to drop files, or to click and choose them. */
export function Drop({ label, multiple, onFiles }: DropProps): JSX.Element {
  const take = (input: HTMLInputElement): void => {
    if (input.files?.length) onFiles([...input.files]);
    input.value = "";
  };
  return (
    <label class="drop">
      {label}
      <input type="file" multiple={multiple} onChange={(event) => take(event.currentTarget)} />
    </label>
  );
}
