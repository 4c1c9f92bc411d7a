// Errors, progress, formulas and commands.

import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import temml from "temml";

import type { Work } from "../engine/useJob";
import { capitalised } from "../format";

export function Message({ text }: { text?: string }): JSX.Element | null {
  return text ? (
    <p class="message" role="alert">
      {text}
    </p>
  ) : null;
}

/** A job's error, and a way to stop it once it has taken a while. */
export function Status({ work }: { work: Work<object, unknown> }): JSX.Element {
  return (
    <>
      <Message text={work.error && capitalised(work.error)} />
      {work.isBusy && (
        <p class="status working">
          <progress aria-label="Working" /> <button onClick={work.stop}>Stop</button>
        </p>
      )}
      {work.isStopped && (
        <p class="status" role="status">
          Stopped. What is shown is from earlier settings.{" "}
          <button onClick={work.restart}>Run again</button>
        </p>
      )}
    </>
  );
}

export function Formula({ latex }: { latex: string }): JSX.Element {
  const holder = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (holder.current) temml.render(String.raw`\displaystyle ${latex}`, holder.current);
  }, [latex]);
  return <div class="formula" ref={holder} />;
}

export function CopyButton({ label, text }: { label: string; text(): string }): JSX.Element {
  const [outcome, setOutcome] = useState("");
  useEffect(() => {
    const timer = setTimeout(() => setOutcome(""), 1500);
    return () => clearTimeout(timer);
  }, [outcome]);
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(text());
      setOutcome("Copied");
    } catch {
      setOutcome("Copy it by hand");
    }
  };
  return (
    <button onClick={copy} aria-live="polite">
      {outcome || label}
    </button>
  );
}

export function Command(props: { text: string; children?: JSX.Element }): JSX.Element {
  return (
    <div class="card command">
      <div class="heading">
        <h2>The same numbers, from a terminal</h2>
        {props.children}
        <CopyButton label="Copy" text={() => props.text} />
      </div>
      <code>
        {props.text.split(/(?<= )/).map((word) => (
          <span>{word}</span>
        ))}
      </code>
    </div>
  );
}
