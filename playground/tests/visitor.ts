// What the tests do with the page, and with the commands that it shows.

import { execSync } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

import { test as base, expect, type Locator, type Page } from "@playwright/test";
import { csvParse, csvParseRows } from "d3-dsv";

export const CHECKOUT = fileURLToPath(new URL("../..", import.meta.url));
const COMMANDS = process.env.SGD_COMMANDS ?? join(CHECKOUT, "target/debug");

class Visitor {
  readonly view: Locator;

  constructor(
    readonly page: Page,
    readonly address: string,
    readonly folder: string,
  ) {
    this.view = page.locator(".view:visible");
  }

  async open(hash = "") {
    await this.page.goto("about:blank");
    await this.page.goto(`${this.address}#${hash}`);
    await this.settle();
  }

  /** Waits until what is shown is for the present settings. */
  async settle() {
    await expect(this.view.locator('.results[aria-busy="false"] > *').first()).toBeAttached();
  }

  async type(label: string, text: string | number) {
    const input = this.view.getByLabel(label, { exact: true }).first();
    await input.fill(String(text));
    await input.press("Enter");
    await this.settle();
  }

  async choose(label: string, value: string) {
    await this.view.getByLabel(label, { exact: true }).selectOption(value);
    await this.settle();
  }

  chart(title: string) {
    return this.view.getByRole("figure", { name: title, exact: true });
  }

  /** Presses a button that saves a file, and gives the file's text. */
  async save(button: Locator) {
    const [download] = await Promise.all([this.page.waitForEvent("download"), button.click()]);
    const path = join(this.folder, download.suggestedFilename());
    await download.saveAs(path);
    return readFileSync(path, "utf8");
  }

  /** The x and y of every point of a chart, from its CSV, for the series whose name matches. */
  async points(title: string, series = /./) {
    const csv = await this.save(this.chart(title).getByRole("button", { name: "CSV" }));
    const rows = csvParseRows(csv)
      .slice(1)
      .filter(([name]) => series.test(name));
    expect(rows.length).toBeGreaterThan(0);
    return { x: rows.map((row) => Number(row[1])), y: rows.map((row) => Number(row[2])) };
  }

  command() {
    return this.view.locator(".command code");
  }

  /** Runs the command that is shown, as it is but for `more` flags. */
  async runCommand(more = "") {
    const env = { ...process.env, PATH: COMMANDS + delimiter + process.env.PATH };
    const command = `${await this.command().textContent()} ${more}`;
    return execSync(command, { cwd: this.folder, env, stdio: "pipe", maxBuffer: 1e8 }).toString();
  }

  /** A column of a sheet that the command wrote, without its empty cells. */
  column(file: string, name: string) {
    const rows = csvParse(readFileSync(join(this.folder, file), "utf8"));
    return rows.filter((row) => row[name] !== "").map((row) => Number(row[name]));
  }
}

/** As the commands' sheets give a number. */
export function toTwelveDigits(values: number[]) {
  return values.map((value) => Number(value.toPrecision(12)));
}

/** Every test also fails on an error in the page, or on a request for anything but the page. */
export const test = base.extend<{ visitor: Visitor }>({
  visitor: async ({ page, baseURL }, use, info) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    page.context().on("request", (request) => {
      const isOwn = request.url() === baseURL || request.url().startsWith("blob:");
      if (!isOwn) faults.push(`a request for ${request.url()}`);
    });
    const folder = info.outputPath("files");
    mkdirSync(folder, { recursive: true });
    symlinkSync(join(CHECKOUT, "data"), join(folder, "data"));
    await use(new Visitor(page, baseURL ?? "", folder));
    expect(faults).toEqual([]);
  },
});
