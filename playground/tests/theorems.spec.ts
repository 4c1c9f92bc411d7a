import { writeFileSync } from "node:fs";
import { join } from "node:path";

import { expect } from "@playwright/test";

import { test, toTwelveDigits } from "./visitor";

const CHART = "The runs and the bound";
const PARTS = { mean_gap: /mean of the runs$/, exact_gap: /^Exact/, bound: /^Bound/ };

for (const hash of ["theory_batch=4", "theory_schedule=decreasing"]) {
  test(`the bowl with ${hash} has the numbers of toy`, async ({ visitor }) => {
    await visitor.open(`view=theorems&${hash}`);
    await visitor.runCommand();
    for (const [column, series] of Object.entries(PARTS)) {
      const { y } = await visitor.points(CHART, series);
      expect(toTwelveDigits(y)).toEqual(visitor.column("race/race.csv", column));
    }
  });
}

const STUDIES = {
  "least squares": ["theory_methods=sgd,saga&theory_batch=2", Object.keys(PARTS)],
  "logistic regression": ["theory_methods=svrg,lbfgs&target=sex&l2=0.1", ["mean_gap", "bound"]],
} as const;

for (const [name, [hash, columns]] of Object.entries(STUDIES)) {
  test(`${name} has the bits of sgd theory`, async ({ visitor }) => {
    await visitor.open(`view=theorems&problem=penguins&runs=5&${hash}`);
    const { curves } = JSON.parse(await visitor.runCommand("--json"));
    for (const column of columns) {
      const native = curves.flatMap((curve: Record<string, number[]>) => curve[column]);
      const { y } = await visitor.points(CHART, PARTS[column as keyof typeof PARTS]);
      expect(y).toEqual(native.filter((value: number | null) => value !== null));
    }
  });
}

test("past a limit, it says which hypothesis fails", async ({ visitor }) => {
  await visitor.open("view=theorems");
  const verdict = visitor.view.locator(".verdict");
  await expect(verdict).toContainText("A bound applies: Theorem 3.6");
  for (const rate of [0.6, 1.5]) {
    await visitor.type("Learning rate α", rate);
    await expect(verdict).toContainText(`α = ${rate}`);
    await expect(verdict).toContainText(/No bound applies: .*step is larger than/);
  }
});

test("a table of one's own works, and its text stays text", async ({ visitor, page }) => {
  const target = "-<b>it's $HOME</b>";
  const rows = Array.from({ length: 50 }, (_, i) => `${(i * 7) % 11},5;${(i * i) % 13},25`);
  const path = join(visitor.folder, "my <i> data.csv");
  writeFileSync(path, `\ufeffgröße;${target}\r\n${rows.join("\r\n")}\r\n`);
  await visitor.open("view=theorems");
  await visitor.view.locator("input[type=file]").setInputFiles(path);
  await expect(visitor.view.getByLabel("Target")).toHaveValue(target);
  await visitor.type("Learning rate α", 0.01);
  const { curves } = JSON.parse(await visitor.runCommand("--json"));
  const means = await visitor.points(CHART, PARTS.mean_gap);
  expect(means.y).toEqual(curves[0].mean_gap);

  await expect(page).toHaveURL(/theory_lr=0.01/);
  await page.reload();
  await expect(visitor.view.getByRole("alert")).toContainText("Drop in my <i> data.csv");
  await visitor.view.locator("input[type=file]").setInputFiles(path);
  await expect(visitor.chart(CHART)).toBeVisible();
  expect(await visitor.points(CHART, PARTS.mean_gap)).toEqual(means);
});

test("a bad file or a large one is refused, and the chart stays", async ({ visitor }) => {
  await visitor.open("view=theorems&problem=penguins&theory_lr=0.001");
  const before = await visitor.points(CHART);
  const files = {
    "takes up to 20 MB": Buffer.alloc(21e6, "1,2\n"),
    "line 4": Buffer.from("a,b\n1,2\n3,4\n5,6,7\n8,9\n"),
    empty: Buffer.alloc(0),
  };
  for (const [complaint, buffer] of Object.entries(files)) {
    const file = { name: "bad.csv", mimeType: "text/csv", buffer };
    await visitor.view.locator("input[type=file]").setInputFiles(file);
    await expect(visitor.view.getByRole("alert")).toContainText(complaint);
  }
  expect(await visitor.points(CHART)).toEqual(before);
});

test("long work can be stopped, or replaced", async ({ visitor }) => {
  await visitor.open("view=theorems&theory_steps=100000&runs=2");
  await visitor.view.getByText("Steps and runs").click();
  const begin = async (runs: string) => {
    await visitor.view.getByLabel("Runs", { exact: true }).fill(runs);
    await visitor.page.keyboard.press("Enter");
  };
  await begin("10000");
  await visitor.view.getByRole("button", { name: "Stop" }).click();
  await expect(visitor.view.getByText("Stopped.")).toBeVisible();
  await begin("9999");
  await begin("3");
  await expect(visitor.command()).toContainText("--runs 3");
});
