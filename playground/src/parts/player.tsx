// Play, pause, step and scrub.

import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";

/** How long a whole run plays, in milliseconds. */
const DURATION = 10_000;
/** Early steps are the long ones, so they get more of the time. */
const EASING = 2;

export interface Playback {
  at: number;
  last: number;
  isPlaying: boolean;
  play(): void;
  pause(at: number): void;
}

/** Plays from 0 to `last` on each `visit`, unless it is `paused` somewhere. */
export function usePlayback(
  last: number,
  paused: number | null,
  onPause: (at: number | null) => void,
  visit: number,
): Playback {
  // The share of the time that has passed, or null when it is not playing.
  const [time, setTime] = useState<number | null>(null);
  const isPlaying = time !== null && paused === null;
  useEffect(() => {
    if (!matchMedia("(prefers-reduced-motion: reduce)").matches) setTime(0);
  }, [visit]);
  useEffect(() => {
    if (!isPlaying) return;
    let before = performance.now();
    let frame = requestAnimationFrame(function tick() {
      const share = (performance.now() - before) / DURATION;
      before = performance.now();
      setTime((time) => (time === null || time + share >= 1 ? null : time + share));
      frame = requestAnimationFrame(tick);
    });
    return () => cancelAnimationFrame(frame);
  }, [isPlaying]);

  const at = isPlaying ? Math.ceil(last * time ** EASING) : Math.min(paused ?? last, last);
  return {
    at,
    last,
    isPlaying,
    play: () => {
      setTime(at < last ? (at / last) ** (1 / EASING) : 0);
      onPause(null);
    },
    pause: (at) => {
      setTime(null);
      onPause(Math.max(0, Math.min(last, at)));
    },
  };
}

export function Player({ playback, unit }: { playback: Playback; unit: string }): JSX.Element {
  const { at, last, isPlaying, play, pause } = playback;
  return (
    <div class="card player">
      <button class="primary" onClick={() => (isPlaying ? pause(at) : play())}>
        {isPlaying ? "Pause" : "Play"}
      </button>
      <button aria-label={`Previous ${unit}`} onClick={() => pause(at - 1)}>
        ‹
      </button>
      <button aria-label={`Next ${unit}`} onClick={() => pause(at + 1)}>
        ›
      </button>
      <input
        type="range"
        aria-label={`Current ${unit}`}
        max={last}
        value={at}
        onInput={(event) => pause(event.currentTarget.valueAsNumber)}
      />
      <span>
        {unit} {at} of {last}
      </span>
    </div>
  );
}
