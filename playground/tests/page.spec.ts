import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";

import { expect } from "@playwright/test";

import { LESSONS } from "../src/lessons";
import { CHECKOUT, test } from "./visitor";

test("the page is under 6 MB", ({ baseURL }) => {
  expect(statSync(new URL(baseURL ?? "")).size).toBeLessThan(6e6);
});

test("each of the tutorial's lessons opens, with its question", async ({ visitor, page }) => {
  const tutorial = readFileSync(join(CHECKOUT, "docs/tutorial.md"), "utf8");
  const ids = [...tutorial.matchAll(/^\*\*(\d[a-z])\./gm)].map((match) => match[1]);
  expect(LESSONS.map(({ id }) => id)).toEqual(ids);
  await visitor.open();
  for (const { id, question } of LESSONS) {
    await page.getByLabel("Lesson", { exact: true }).selectOption(id);
    await expect(page.locator(".question")).toContainText(question);
    await visitor.settle();
    await expect(visitor.view.locator(".curves path").first()).toBeAttached();
    await expect(page.getByRole("alert")).toHaveCount(0);
  }
});

test("a bad link gets a message, and keeps its good parts", async ({ visitor, page }) => {
  await visitor.open("function=saddle&steps=1e99&methods=<script>&start=%&constructor=1");
  await expect(page.getByRole("alert")).toContainText(
    "steps=1e99, methods=<script>, start=%, constructor=1",
  );
  await expect(visitor.command()).toContainText("--function saddle");
  await visitor.open("methods=sgd,adma");
  await expect(page.getByRole("alert")).toContainText("adma");
  await visitor.view.getByRole("button", { name: "Remove adma" }).click();
  await expect(visitor.chart("Paths")).toBeVisible();
});

test("a chart saves as an SVG that stands alone", async ({ visitor, page }) => {
  await visitor.open();
  await expect(visitor.view.locator(".contours path").first()).toBeAttached();
  const svg = await visitor.save(visitor.chart("Paths").getByRole("button", { name: "SVG" }));
  expect(svg).not.toContain("var(--color");
  const texts = await page.evaluate((svg) => {
    const picture = new DOMParser().parseFromString(svg, "image/svg+xml");
    return [...picture.querySelectorAll("text")].map((text) => text.textContent?.trim());
  }, svg);
  expect(texts).toEqual(expect.arrayContaining(["Paths", "x", "y", "sgd, α = 0.01"]));
});

test("no view is wider than a phone", async ({ visitor, page }) => {
  await page.setViewportSize({ width: 360, height: 740 });
  await visitor.open("epochs=1");
  for (const view of ["Race", "Theorems", "Network", "Boosting"]) {
    await page.getByRole("button", { name: view, exact: true }).click();
    await expect(visitor.command()).toBeVisible();
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  }
});
