import { expect } from "@playwright/test";

import { test, toTwelveDigits } from "./visitor";

const RACES = {
  "the first race": "",
  "the thesis's methods and their heirs":
    "function=line&methods=sgd,momentum,nesterov,adagrad,rmsprop,adam,adamw,lion&seed=3&schedule=cosine",
  "the newer methods": "function=line&methods=schedule-free,prodigy,muon,polyak,saga,svrg&batch=3",
  "full gradients": "function=rosenbrock&methods=fista,lbfgs,newton&steps=100",
  noise: "function=double-well&noise=0.5&schedule=sqrt",
};

for (const [name, hash] of Object.entries(RACES)) {
  test(`the command gives the page's paths for ${name}`, async ({ visitor }) => {
    await visitor.open(hash);
    await visitor.runCommand();
    const { x, y } = await visitor.points("Paths");
    expect(toTwelveDigits(x)).toEqual(visitor.column("race/race.csv", "x"));
    expect(toTwelveDigits(y)).toEqual(visitor.column("race/race.csv", "y"));
    const gaps = (await visitor.points("Gap")).y;
    expect(toTwelveDigits(gaps)).toEqual(visitor.column("race/race.csv", "gap"));
  });
}

test("a chaotic run agrees too, which it would not if one bit differed", async ({ visitor }) => {
  const formula = "x^2/9 + y^2/9 + sin(3x) cos(2y) + exp(-x^2) + tanh(y) + ln(1 + abs(y)^1.5)";
  const path = async (start: string) => {
    await visitor.open(
      `function=${encodeURIComponent(formula)}&methods=sgd:lr=0.9&steps=1000&start=${start}`,
    );
    return (await visitor.points("Paths")).x;
  };
  const nudged = await path("1.0000000000000002,1");
  const x = await path("1,1");
  expect(Math.max(...x.map((value, i) => Math.abs(value - nudged[i])))).toBeGreaterThan(0.1);
  await visitor.runCommand();
  expect(toTwelveDigits(x)).toEqual(visitor.column("race/race.csv", "x"));
});

test("a step is shown with the numbers that one would get by hand", async ({ visitor }) => {
  await visitor.open("function=x^2%2B5y^2&methods=momentum:lr=0.1:beta=0.5&start=1,1&step=1");
  await visitor.view.getByRole("button", { name: "Next step" }).click();
  await expect(visitor.view.locator(".update dd")).toHaveText([
    "0.1",
    "(1.6, 0)",
    "(2, 10) → (2.6, 5)",
    "(0.8, 0) → (0.54, −0.5)",
    "0.64 → 1.542",
  ]);
  await expect(visitor.view.locator(".update math")).toHaveCount(2);
  await expect(visitor.view.locator(".arrows text")).toHaveText(["−g", "−m"]);
});

test("every method of the registry can be added, and shows its update", async ({ visitor }) => {
  await visitor.open("function=line&methods=sgd");
  const names = await visitor.view.getByLabel("Add").locator("option").allTextContents();
  expect(names.length).toBeGreaterThan(17);
  for (const name of names.slice(1)) {
    await visitor.choose("Add", name);
    await expect(visitor.view.locator('.update [aria-pressed="true"]')).toHaveText(name);
    await expect(visitor.view.locator(".update math").first()).toBeVisible();
    await expect(visitor.view.locator(".temml-error")).toHaveCount(0);
    await visitor.view.getByRole("button", { name: "Remove" }).last().click();
  }
});

test("the point that is lit is the one whose gradient is shown", async ({ visitor }) => {
  await visitor.open("function=line&methods=sgd:lr=0.1&step=1");
  const {
    x: [t],
    y: [b],
  } = await visitor.points("The data and the lines", /^Drawn/);
  const { x, y } = await visitor.points("Paths");
  const error = x[0] + y[0] * t - b;
  expect(x[1]).toBeCloseTo(x[0] - 0.1 * error, 12);
  expect(y[1]).toBeCloseTo(y[0] - 0.1 * error * t, 12);
});

test("the start moves by mouse and by keyboard, and a link brings it back", async ({
  visitor,
  page,
}) => {
  await visitor.open();
  const start = visitor.view.locator(".start");
  const { x, y, width, height } = (await start.locator("circle").last().boundingBox()) as Record<
    string,
    number
  >;
  await page.mouse.move(x + width / 2, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + 100, y - 50, { steps: 5 });
  await page.mouse.up();
  await visitor.settle();
  const dragged = await visitor.points("Paths");
  expect(dragged.x[0]).toBeGreaterThan(-2.5);
  expect(dragged.y[0]).toBeGreaterThan(0.5);

  await start.press("ArrowLeft");
  await visitor.view.getByLabel("Learning rate α, slider").first().press("ArrowRight");
  await expect(page).toHaveURL(/sgd:lr=0.0102/);
  await visitor.settle();
  const moved = await visitor.points("Paths");
  expect(moved.x[0]).toBeLessThan(dragged.x[0]);
  await page.reload();
  await visitor.settle();
  expect(await visitor.points("Paths")).toEqual(moved);
});

test("it plays, and pauses", async ({ visitor, page }) => {
  await page.emulateMedia({ reducedMotion: "no-preference" });
  await visitor.open();
  await expect(visitor.view.locator(".player span")).toHaveText(/step [1-9]\d? of 200/);
  await visitor.view.getByRole("button", { name: "Pause" }).click();
  await visitor.view.getByLabel("Current step").fill("17");
  await expect(page).toHaveURL(/step=17/);
});

test("the best rates are the command's", async ({ visitor }) => {
  await visitor.open("methods=sgd,adagrad");
  await visitor.view.getByRole("button", { name: "Best rates" }).click();
  await expect(visitor.command()).toContainText("sgd:lr=0.0196,adagrad:lr=2.09");
});

test("a bad formula gets a message, stays text, and loses nothing", async ({ visitor }) => {
  await visitor.open("function=x^2%2By^2&methods=adam:lr=0.3");
  const before = await visitor.points("Paths");
  await visitor.type("Formula", "x + <img src=x>");
  await expect(visitor.view.getByRole("alert")).toContainText("x + <img src=x>");
  await expect(visitor.view.locator("img")).toHaveCount(0);
  expect(await visitor.points("Paths")).toEqual(before);
  await visitor.type("Formula", "-x^2 + y^4");
  await expect(visitor.view.getByRole("alert")).toHaveCount(0);
  expect(await visitor.runCommand()).toContain("adam:lr=0.3");
});
