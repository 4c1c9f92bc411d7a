import type { JSX } from "preact";

import type { Point } from "../engine/answers";
import type { Frame } from "./plot";

/** The chart's point under a pointer, kept inside the frame. */
export function pointAt(event: MouseEvent & { currentTarget: SVGElement }, frame: Frame): Point {
  const box = (event.currentTarget.ownerSVGElement ?? event.currentTarget).getBoundingClientRect();
  const x = Math.max(frame.left, Math.min(frame.right, event.clientX - box.left));
  const y = Math.max(frame.top, Math.min(frame.bottom, event.clientY - box.top));
  return frame.fromScreen([x, y]);
}

/** An unseen sheet over a chart, which takes clicks. */
export function Surface(props: { frame: Frame; onPoint(point: Point): void }): JSX.Element {
  return (
    <rect
      class="surface"
      width={props.frame.width}
      height={props.frame.height}
      pointer-events="all"
      onClick={(event) => props.onPoint(pointAt(event, props.frame))}
    />
  );
}
