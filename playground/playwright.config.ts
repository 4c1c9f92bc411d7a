import { execSync } from "node:child_process";

import { defineConfig } from "@playwright/test";

// The same tests drive a fresh build and the page that is committed.
const PAGES = {
  built: "../target/playground/playground.html",
  committed: "../docs/playground.html",
};

export default defineConfig({
  testDir: "tests",
  outputDir: "../target/playground/tests",
  fullyParallel: true,
  workers: 2,
  timeout: 120_000,
  expect: { timeout: 30_000 },
  use: {
    viewport: { width: 1440, height: 900 },
    contextOptions: { reducedMotion: "reduce" },
    launchOptions: {
      executablePath: process.env.CHROMIUM ?? execSync("command -v chromium").toString().trim(),
    },
  },
  projects: Object.entries(PAGES).map(([name, path]) => ({
    name,
    use: { baseURL: new URL(path, import.meta.url).href },
  })),
});
