import { render } from "preact";

import { App } from "./App";
import type { Catalogue } from "./engine/answers";
import { ask, compile } from "./engine/client";
import { messageOf } from "./format";

async function start(root: HTMLElement): Promise<void> {
  try {
    await compile();
    const catalogue = await ask<Catalogue>({ kind: "catalogue" });
    root.replaceChildren();
    render(<App catalogue={catalogue} />, root);
  } catch (error) {
    root.firstElementChild?.append(` It could not start here: ${messageOf(error)}`);
  }
}

// A file that misses its place would otherwise be opened instead of the page.
for (const kind of ["dragover", "drop"]) {
  addEventListener(
    kind,
    (event) => event.target instanceof HTMLInputElement || event.preventDefault(),
  );
}

void start(document.getElementById("app") ?? document.body);
