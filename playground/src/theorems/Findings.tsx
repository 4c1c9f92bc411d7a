// Which theorem applies to each curve, or which hypothesis fails.

import type { JSX } from "preact";

import type { Study } from "../engine/answers";
import { capitalised, short } from "../format";
import { Mark, styleOf } from "../parts/series";

export function Findings({ study }: { study: Study }): JSX.Element {
  return (
    <div class="card findings">
      <h2>What is proved</h2>
      <div role="status">
        {study.curves.map(({ label, theorem, violation }, index) => (
          <p key={index} class={theorem ? "verdict" : "verdict failed"}>
            <span>
              <Mark color={styleOf(index).color} /> {label}
            </span>
            <b>{theorem ? `✓ A bound applies: ${theorem}.` : "✗ No bound applies: "}</b>
            {violation && `${violation}.`}
          </p>
        ))}
      </div>
      {study.warnings.map((warning) => (
        <p key={warning} class="verdict failed">
          {capitalised(warning)}
        </p>
      ))}
      <p>{study.problem}</p>
      <dl>
        {study.constants.map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{short(value)}</dd>
          </div>
        ))}
      </dl>
      {study.remarks.length > 0 && (
        <details>
          <summary>More about these runs and the data</summary>
          {study.remarks.map((remark) => (
            <p key={remark}>{capitalised(remark)}</p>
          ))}
        </details>
      )}
    </div>
  );
}
