// The frame of the page: the tabs, the lessons and the address.

import type { JSX } from "preact";
import { useCallback, useEffect, useState } from "preact/hooks";

import { BoostingView } from "./boosting/BoostingView";
import type { Catalogue } from "./engine/answers";
import { LESSONS, UNITS } from "./lessons";
import { NetworkView } from "./network/NetworkView";
import { CopyButton, Message } from "./parts/notices";
import { RaceView } from "./race/RaceView";
import { type Change, FIRST, readLink, type State, writeLink } from "./state";
import { TheoremsView } from "./theorems/TheoremsView";

export interface ViewProps {
  state: State;
  change: Change;
  catalogue: Catalogue;
  /** It rises whenever a link or a lesson replaces the state. */
  visit: number;
}

const VIEWS = {
  race: { name: "Race", View: RaceView },
  theorems: { name: "Theorems", View: TheoremsView },
  network: { name: "Network", View: NetworkView },
  boosting: { name: "Boosting", View: BoostingView },
};

interface Visit {
  state: State;
  complaint?: string;
  visit: number;
}

/** A link that names a lesson and no view starts from that lesson's settings. */
function follow(hash: string, visit: number): Visit {
  const { given, complaint } = readLink(hash);
  const lesson = LESSONS.find(({ id }) => id === given.lesson && given.view === undefined);
  return { state: { ...FIRST, ...lesson?.settings, ...given }, complaint, visit };
}

function useAddress(): [Visit, Change] {
  const [current, setCurrent] = useState(() => follow(location.hash, 0));
  useEffect(() => {
    const onChange = (): void => setCurrent((last) => follow(location.hash, last.visit + 1));
    addEventListener("hashchange", onChange);
    return () => removeEventListener("hashchange", onChange);
  }, []);
  useEffect(() => {
    // Browsers refuse to rewrite the address as often as a slider moves.
    const timer = setTimeout(() => history.replaceState(null, "", writeLink(current.state)), 150);
    return () => clearTimeout(timer);
  }, [current.state]);
  const change: Change = useCallback(
    (changes) => setCurrent((last) => ({ ...last, state: { ...last.state, ...changes } })),
    [],
  );
  return [current, change];
}

export function App({ catalogue }: { catalogue: Catalogue }): JSX.Element {
  const [{ state, complaint, visit }, change] = useAddress();
  // A view stays once it was opened, and so do its files and its training.
  const [opened] = useState(() => new Set<string>());
  opened.add(state.view);
  return (
    <>
      <header>
        <h1>
          sgd <span>playground</span>
        </h1>
        <nav aria-label="Views">
          {Object.entries(VIEWS).map(([view, { name }]) => (
            <button
              key={view}
              aria-current={view === state.view ? "page" : undefined}
              onClick={() => change({ view: view as State["view"] })}
            >
              {name}
            </button>
          ))}
        </nav>
        <div class="tools">
          <LessonMenu current={state.lesson} />
          <CopyButton
            label="Copy link"
            text={() => new URL(writeLink(state), location.href).href}
          />
          <button onClick={switchTheme} aria-label="Switch between light and dark">
            ◐
          </button>
        </div>
      </header>
      <main>
        <Message text={complaint} />
        <Question state={state} change={change} />
        {Object.entries(VIEWS).map(
          ([view, { name, View }]) =>
            opened.has(view) && (
              <section key={view} class="view" aria-label={name} hidden={view !== state.view}>
                <View state={state} change={change} catalogue={catalogue} visit={visit} />
              </section>
            ),
        )}
      </main>
    </>
  );
}

function switchTheme(): void {
  const { dataset } = document.documentElement;
  const prefersDark = matchMedia("(prefers-color-scheme: dark)").matches;
  const isDark = dataset.theme ? dataset.theme === "dark" : prefersDark;
  dataset.theme = isDark ? "light" : "dark";
}

function LessonMenu({ current }: { current: string }): JSX.Element {
  return (
    <select
      aria-label="Lesson"
      value={current}
      onChange={(event) => (location.hash = `lesson=${event.currentTarget.value}`)}
    >
      <option value="">Choose a lesson…</option>
      {UNITS.map((unit, index) => (
        <optgroup key={unit} label={`${index + 1}. ${unit}`}>
          {LESSONS.filter(({ id }) => id.startsWith(`${index + 1}`)).map(({ id, title }) => (
            <option key={id} value={id}>
              {id}. {title}
            </option>
          ))}
        </optgroup>
      ))}
    </select>
  );
}

function Question({ state, change }: { state: State; change: Change }): JSX.Element | null {
  const index = LESSONS.findIndex(({ id }) => id === state.lesson);
  const [lesson, next] = [LESSONS[index], LESSONS[index + 1]];
  if (!lesson || (lesson.settings.view ?? "race") !== state.view) return null;
  return (
    <aside class="question" key={lesson.id} aria-label="The lesson's question">
      <div>
        <p>
          <b>
            {lesson.id}. {lesson.title}
          </b>{" "}
          {lesson.question}
        </p>
        <details>
          <summary>Show the answer</summary>
          {lesson.answer}
        </details>
      </div>
      {next && <a href={`#lesson=${next.id}`}>Next →</a>}
      <button aria-label="Close the lesson" onClick={() => change({ lesson: "" })}>
        ✕
      </button>
    </aside>
  );
}
