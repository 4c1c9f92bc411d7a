import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

interface Props {
  /** Row by row. The largest in size is drawn in full colour. */
  values: ArrayLike<number>;
  size: [number, number];
}

const POSITIVE = [0, 114, 178];
const NEGATIVE = [213, 94, 0];

/** An image in blue for positive values, and orange for negative ones. */
export function Pixels({ values, size: [height, width] }: Props): JSX.Element {
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    const numbers = Array.from(values);
    const largest = numbers.reduce((most, value) => Math.max(most, Math.abs(value)), 1e-30);
    const image = new ImageData(width, height);
    numbers.forEach((value, pixel) => {
      image.data.set(value > 0 ? POSITIVE : NEGATIVE, 4 * pixel);
      image.data[4 * pixel + 3] = (255 * Math.abs(value)) / largest;
    });
    canvas.current?.getContext("2d")?.putImageData(image, 0, 0);
  }, [values, height, width]);
  return <canvas class="pixels" ref={canvas} width={width} height={height} />;
}
