// The choice of the problem: the bowl, the sample table, or the user's own.

import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";

import type { Column } from "../engine/answers";
import { asset, attach, type Attachment } from "../engine/assets";
import { ask } from "../engine/client";
import { messageOf } from "../format";
import { Choice, Drop, Slider } from "../parts/controls";
import { Message } from "../parts/notices";
import { type Change, FIRST, type State } from "../state";

const MOST_MEGABYTES = 20;
const FRESH = { theory_lr: null, l2: 0, lesson: "" };
const FOR_A_TABLE = { ...FRESH, theory_steps: 2000, runs: 20 };

export interface Table {
  file: Attachment;
  /** What the command calls it. */
  path: string;
  columns: Column[];
}

async function tableOf(file: Attachment, path: string): Promise<Table> {
  return { file, path, columns: await ask<Column[]>({ kind: "columns" }, [file]) };
}

export function usePenguins(): Table | undefined {
  const [table, setTable] = useState<Table>();
  useEffect(() => void tableOf(asset("penguins.csv"), "data/penguins.csv").then(setTable), []);
  return table;
}

/** A target is most often the last column of numbers. */
function likelyTarget({ columns }: Table): string {
  return (columns.findLast(({ kind }) => kind === "number") ?? columns.at(-1))?.name ?? "";
}

interface Props {
  state: State;
  change: Change;
  table?: Table;
  own?: Table;
  onTable(table: Table): void;
}

export function Tables({ state, change, table, own, onTable }: Props): JSX.Element {
  const [error, setError] = useState<string>();
  const take = async (files: File[]): Promise<void> => {
    try {
      const [file] = await attach(files, MOST_MEGABYTES);
      if (!file) return;
      const table = await tableOf(file, `./${file.name}`);
      onTable(table);
      setError(undefined);
      // The settings of a link that asked for this file stay.
      if (state.problem === "file" && state.file === file.name) return;
      change({ ...FOR_A_TABLE, problem: "file", file: file.name, target: likelyTarget(table) });
    } catch (error) {
      setError(messageOf(error));
    }
  };
  const choose = (problem: State["problem"]): void => {
    const { theory_steps, runs } = FIRST;
    const target = problem === "file" && own ? likelyTarget(own) : FIRST.target;
    const file = problem === "file" ? (own?.file.name ?? "") : "";
    change({
      ...(problem === "bowl" ? { ...FRESH, theory_steps, runs } : FOR_A_TABLE),
      problem,
      target,
      file,
    });
  };
  return (
    <div class="card">
      <Choice
        label="Problem"
        value={state.problem}
        options={[
          ["bowl", "the bowl"],
          ["penguins", "penguins"],
          ["file", own?.file.name ?? "your table"],
        ]}
        onChange={choose}
      />
      {table && (
        <>
          <Choice
            label="Target"
            value={state.target}
            options={table.columns.map(({ name }) => name)}
            onChange={(target) => change({ target })}
          />
          <Slider
            label="Ridge penalty"
            value={state.l2}
            range={[0, 1]}
            limits={[0, 1e6]}
            onChange={(l2) => change({ l2 })}
          />
        </>
      )}
      <Drop
        label={`Drop a CSV file here, or choose one. Up to ${MOST_MEGABYTES} MB; it stays on this device.`}
        onFiles={take}
      />
      <Message text={error} />
    </div>
  );
}
