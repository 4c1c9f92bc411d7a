// A chart as a file.

import { csvFormatRows } from "d3-dsv";

import type { Axis, Frame } from "./plot";
import type { Series } from "./series";

const LINE_HEIGHT = 22;

export function save(name: string, contents: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([contents]));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function stem(title: string): string {
  return title.toLowerCase().replace(/[^a-z0-9]+/g, "-");
}

/** A row for each point, with every digit. No text in it is the user's. */
export function saveCsv(title: string, x: Axis, y: Axis, series: Series[]): void {
  const hasBand = series.some(({ band }) => band);
  const header = ["series", x.label, y.label, ...(hasBand ? ["half the band"] : [])];
  const rows = series.flatMap(({ label, points, band }) =>
    points.map((point, i) => [label, ...point, ...(hasBand ? [band?.[i] ?? ""] : [])].map(String)),
  );
  save(`${stem(title)}.csv`, csvFormatRows([header, ...rows]) + "\n");
}

function element(name: string, attributes: object, ...children: (Node | string)[]): Element {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, String(value));
  made.append(...children);
  return made;
}

/** The layers of a `figure`, with its title and legend, in the colours that it has now. */
export function saveSvg(title: string, figure: HTMLElement, frame: Frame): void {
  const copy = (node: Node): Node => node.cloneNode(true);
  const at = (x: number, y: number, ...children: Node[]): Element =>
    element("g", { transform: `translate(${x} ${y})` }, ...children);
  const words = (x: number, y: number, text: string): Element =>
    element("text", { x, y, fill: "var(--text)" }, text);

  const legendTop = frame.height + 1.5 * LINE_HEIGHT;
  const legend = [...figure.querySelectorAll(".legend li")].map((item, row) => {
    const marks = [...item.children].map(copy);
    return at(frame.left, legendTop + row * LINE_HEIGHT, ...marks, words(36, 11, item.textContent));
  });
  const [width, height] = [frame.width, legendTop + legend.length * LINE_HEIGHT];
  const svg = element(
    "svg",
    { width, height, viewBox: `0 0 ${width} ${height}`, style: "font: 14px sans-serif" },
    element("rect", { width, height, fill: "var(--card)" }),
    words(frame.left, 20, title),
    at(0, LINE_HEIGHT, ...[...figure.querySelectorAll(".canvas svg")].map(copy)),
    ...legend,
  );
  const colours = getComputedStyle(figure);
  const markup = new XMLSerializer().serializeToString(svg);
  const resolved = markup.replace(/var\((--[\w-]+)\)/g, (_, name) =>
    colours.getPropertyValue(name),
  );
  save(`${stem(title)}.svg`, resolved);
}
