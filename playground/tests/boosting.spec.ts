import { expect } from "@playwright/test";

import { test } from "./visitor";

const [SUM, RESIDUALS] = ["The sum of the trees", "The residuals and their tree"];

for (const loss of ["squared", "absolute", "huber"]) {
  test(`with ${loss} loss, the residuals are those of the command's model`, async ({ visitor }) => {
    await visitor.open(`view=boosting&added=2.5,-8;5.1,9&loss=${loss}&round=12`);
    await visitor.save(visitor.view.getByRole("button", { name: "Save points.csv" }));
    await visitor.runCommand();
    const fitted = visitor.column("fitted.csv", "prediction");
    await visitor.view.getByRole("button", { name: "Next round" }).click();
    const residuals = visitor.column("points.csv", "y").map((y, row) => y - fitted[row]);
    expect((await visitor.points(RESIDUALS, /^Residuals/)).y).toEqual(residuals);
  });
}

test("a click adds an outlier, which pulls squared loss further than absolute loss", async ({
  visitor,
}) => {
  await visitor.open("view=boosting&shape=parabola");
  const surface = visitor.chart(SUM).locator(".surface");
  const { width } = (await surface.boundingBox()) as Record<string, number>;
  await surface.click({ position: { x: width / 2, y: 20 } });
  await visitor.settle();
  const outlier = await visitor.points(SUM, /^Your/);
  expect(outlier.y[0]).toBeGreaterThan(9);
  const sumThere = async () => {
    const { x, y } = await visitor.points(SUM, /^The sum/);
    return Math.max(...y.filter((_, i) => Math.abs(x[i] - outlier.x[0]) < 0.3));
  };
  const pulled = await sumThere();
  await visitor.choose("Loss", "absolute");
  expect(await sumThere()).toBeLessThan(pulled - 1);
});
