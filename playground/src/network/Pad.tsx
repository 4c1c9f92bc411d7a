// A pad on which to draw a digit, and what the network makes of it.

import type { JSX } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";

import type { Guess, Point, Training } from "../engine/answers";
import { useJob } from "../engine/useJob";
import { Message } from "../parts/notices";
import { Pixels } from "./Pixels";

const SIDE = 140;

/** Ink, from 0 to 255 for each pixel of the pad. */
type Ink = Uint8Array<ArrayBuffer>;

interface Props {
  training: Training;
  weights: Uint8Array<ArrayBuffer>;
}

export function Pad({
  training: { architecture, size, classes, units },
  weights,
}: Props): JSX.Element {
  const [ink, setInk] = useState<Ink>();
  const firstMatrix = Float32Array.BYTES_PER_ELEMENT * units * size[0] * size[1];
  const files = useMemo(
    () => [
      { name: "weights", bytes: weights.subarray(firstMatrix) },
      { name: "ink", bytes: ink ?? new Uint8Array() },
    ],
    [weights, firstMatrix, ink],
  );
  const job = ink ? { kind: "guess", architecture, size, side: SIDE } : null;
  const work = useJob<object, Guess | null>(job, files);
  const guess = ink && work.result;
  const best = guess?.probabilities.indexOf(Math.max(...guess.probabilities)) ?? -1;
  return (
    <div class="card">
      <div class="heading">
        <h2>Draw a digit</h2>
        <button onClick={() => setInk(undefined)}>Clear</button>
      </div>
      <div class="pad">
        <Paper ink={ink} onInk={setInk} />
        <div class="guess">
          <output aria-label="The prediction">{classes[best] ?? "?"}</output>
          <Pixels values={guess?.seen ?? []} size={size} />
          <small>as it sees it</small>
        </div>
        <ol class="chances">
          {classes.map((name, index) => (
            <li key={name}>
              {name}
              <progress
                aria-label={`The output for ${name}`}
                value={guess?.probabilities[index] ?? 0}
              />
            </li>
          ))}
        </ol>
      </div>
      <Message text={work.error} />
      <small>By keyboard: the arrows move the pen, and draw while Shift is held.</small>
    </div>
  );
}

const KEYS: Record<string, Point> = {
  ArrowLeft: [-10, 0],
  ArrowRight: [10, 0],
  ArrowUp: [0, -10],
  ArrowDown: [0, 10],
};

function stroke(context: CanvasRenderingContext2D, from: Point, to: Point): Ink {
  Object.assign(context, { lineWidth: 10, lineCap: "round" });
  context.beginPath();
  context.moveTo(...from);
  context.lineTo(...to);
  context.stroke();
  const { data } = context.getImageData(0, 0, SIDE, SIDE);
  return Uint8Array.from({ length: SIDE * SIDE }, (_, pixel) => data[4 * pixel + 3] ?? 0);
}

function Paper({ ink, onInk }: { ink?: Ink; onInk(ink: Ink): void }): JSX.Element {
  const canvas = useRef<HTMLCanvasElement>(null);
  const pen = useRef<Point>([SIDE / 2, 20]);
  const [tip, setTip] = useState(pen.current);
  useEffect(() => {
    if (!ink) canvas.current?.getContext("2d")?.clearRect(0, 0, SIDE, SIDE);
  }, [ink]);
  const move = (to: Point, draws: boolean): void => {
    const context = canvas.current?.getContext("2d", { willReadFrequently: true });
    if (draws && context) onInk(stroke(context, pen.current, to));
    pen.current = to;
    setTip(to);
  };
  const follow = (event: PointerEvent & { currentTarget: HTMLElement }, draws: boolean): void => {
    const scale = SIDE / event.currentTarget.clientWidth;
    move([event.offsetX * scale, event.offsetY * scale], draws);
  };
  const press = (event: KeyboardEvent): void => {
    const by = KEYS[event.key];
    if (!by) return;
    event.preventDefault();
    const within = (place: number): number => Math.max(0, Math.min(SIDE, place));
    move([within(pen.current[0] + by[0]), within(pen.current[1] + by[1])], event.shiftKey);
  };
  return (
    <div class="paper">
      <canvas
        ref={canvas}
        width={SIDE}
        height={SIDE}
        tabindex={0}
        role="application"
        aria-label="Drawing pad"
        onKeyDown={press}
        onPointerDown={(event) => {
          event.currentTarget.setPointerCapture(event.pointerId);
          follow(event, false);
        }}
        onPointerMove={(event) => event.buttons > 0 && follow(event, true)}
      />
      <i style={{ left: `${(100 * tip[0]) / SIDE}%`, top: `${(100 * tip[1]) / SIDE}%` }} />
    </div>
  );
}
