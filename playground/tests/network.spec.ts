import { readdirSync, readFileSync, symlinkSync, unlinkSync } from "node:fs";
import { join } from "node:path";

import { expect } from "@playwright/test";

import { CHECKOUT, test } from "./visitor";

/** The training losses that a model file holds, to the last bit. */
function savedLosses(path: string) {
  const file = readFileSync(path);
  const start = 8 + Number(file.readBigUInt64LE());
  const tensors = JSON.parse(file.subarray(8, start).toString());
  const { shape, data_offsets } = tensors.curve;
  return Array.from({ length: shape[0] }, (_, epoch) =>
    file.readDoubleLE(start + data_offsets[0] + 16 * epoch),
  );
}

const RUNS = {
  "the thesis's larger network": "layers=196,49&epochs=2&seed=4",
  "batches with Adam": "activation=relu&net_method=adam&net_lr=0.004&net_batch=32&epochs=2",
};

for (const [name, hash] of Object.entries(RUNS)) {
  test(`${name}: the command gives the same bits`, async ({ visitor }) => {
    await visitor.open(`view=network&${hash}`);
    const { test: scores } = JSON.parse(await visitor.runCommand("--json --out net.safetensors"));
    expect((await visitor.points("Loss")).y).toEqual(
      savedLosses(join(visitor.folder, "net.safetensors")),
    );
    expect((await visitor.points("Accuracy")).y.at(-1)).toBe(scores.accuracy);
  });
}

test("it trains on the full files, once all four are there", async ({ visitor }) => {
  const names = readdirSync(join(CHECKOUT, "data/mnist"));
  const paths = names.map((name) => join(CHECKOUT, "data/mnist", name));
  await visitor.open("view=network&layers=16&epochs=1");
  await visitor.view.locator("input[type=file]").setInputFiles(paths.slice(1));
  await expect(visitor.view.getByRole("alert")).toContainText("no file of test images");
  await visitor.view.locator("input[type=file]").setInputFiles(paths);
  await expect(visitor.view.getByText("60,000 training images")).toBeVisible();
  await visitor.settle();
  unlinkSync(join(visitor.folder, "data"));
  names.forEach((name, i) => symlinkSync(paths[i], join(visitor.folder, name)));
  const { test: scores } = JSON.parse(await visitor.runCommand("--json"));
  expect((await visitor.points("Accuracy")).y.at(-1)).toBe(scores.accuracy);
});

test("it reads a drawn 0, and a 1 from the keyboard", async ({ visitor, page }) => {
  await visitor.open("view=network");
  const pad = visitor.view.getByLabel("Drawing pad");
  const { x, y, width } = (await pad.boundingBox()) as Record<string, number>;
  const onOval = (turn: number) =>
    [x + width * (0.5 + 0.2 * Math.sin(turn)), y + width * (0.5 - 0.3 * Math.cos(turn))] as const;
  await page.mouse.move(...onOval(0));
  await page.mouse.down();
  for (let turn = 0; turn < 6.6; turn += 0.3) await page.mouse.move(...onOval(turn));
  await page.mouse.up();
  await expect(visitor.view.getByLabel("The prediction")).toHaveText("0");

  await visitor.view.getByRole("button", { name: "Clear" }).click();
  await expect(visitor.view.getByLabel("The prediction")).toHaveText("?");
  for (let i = 0; i < 9; i++) await pad.press("Shift+ArrowDown");
  await expect(visitor.view.getByLabel("The prediction")).toHaveText("1");
});

test("training can be stopped, and its network stays", async ({ visitor, page }) => {
  await page.goto(`${visitor.address}#view=network&layers=196,49&epochs=100`);
  await expect(visitor.view.getByRole("status").first()).toContainText(/epoch [1-9]/);
  await visitor.view.getByRole("button", { name: "Stop" }).click();
  await visitor.settle();
  expect((await visitor.points("Loss")).y.length).toBeLessThan(100);
  await expect(visitor.view.locator(".units canvas")).toHaveCount(32);
});
