import axe from "axe-core";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { launchBrowser, startWorkbench } from "../../scripts/open-workbench.ts";
import { project } from "../support/cli.ts";

const PATIENCE = 30_000;

let browser: Browser;
beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser.close());

export const eventually = (look) => expect.poll(look, { timeout: PATIENCE });

/** The workbench on a new folder with these files. The test fails if the page throws or breaks its content policy. */
export async function workbench(files = {}) {
  const here = project(files);
  const { address, stop } = await startWorkbench(here.folder);
  const page = await browser.newPage({ viewport: { width: 1440, height: 860 }, reducedMotion: "reduce" });
  page.setDefaultTimeout(PATIENCE);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on(
    "console",
    (message) => /Content Security Policy|Trusted/.test(message.text()) && faults.push(message.text()),
  );
  onTestFinished(async () => {
    await page.close();
    await stop();
    expect(faults).toEqual([]);
  });
  await page.goto(address);

  const button = (name) => page.getByRole("button", { name, exact: true });
  const node = (id) => page.getByLabel(`Step ${id},`);
  return {
    ...here,
    address,
    page,
    button,
    node,
    tab: (name) => page.getByRole("tab", { name }).click(),
    cell: (name) => page.getByRole("cell", { name, exact: true }).first(),
    field: (name) => page.getByRole("group", { name, exact: true }).first(),
    control: (name) =>
      page.locator(".inspector :is(input, select, textarea)").and(page.getByLabel(name, { exact: true })),
    yaml: () => page.getByLabel("Pipeline YAML").inputValue(),
    /** By keyboard, from the palette. */
    async add(use, id = use) {
      await page.getByRole("button", { name: use, exact: true }).first().waitFor();
      await page.getByLabel("Search steps").fill(use);
      await page.keyboard.press("Enter");
      await eventually(() => page.getByLabel("Step name").inputValue()).toBe(id);
    },
    /** Fails on any serious finding of axe, in either colour scheme. With SCREENSHOTS, keeps a picture of each there. */
    async audit(name) {
      await page.evaluate(axe.source);
      for (const colorScheme of ["dark", "light"]) {
        await page.emulateMedia({ colorScheme });
        if (process.env.SCREENSHOTS)
          await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}-${colorScheme}.png` });
        const { violations } = await page.evaluate("axe.run({ resultTypes: ['violations'] })");
        const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
        expect
          .soft(
            serious.map(
              ({ id, nodes }) => `${name}, ${colorScheme}: ${id}: ${nodes[0].html} ${nodes[0].failureSummary}`,
            ),
          )
          .toEqual([]);
      }
    },
  };
}
