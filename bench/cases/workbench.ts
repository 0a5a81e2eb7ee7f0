import assert from "node:assert/strict";
import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { launchBrowser, startWorkbench } from "../../scripts/open-workbench.ts";
import { defineCase } from "../harness/case.ts";

const SIZES = { "1 MB": 5000, "1 GB": 5_000_000 };

/** In the page: clicks a button or types in a field, and gives the seconds until a frame shows a matching cell. */
const TIMED = `async ({ selector, text, typed, cell }) => {
  const target = [...document.querySelectorAll(selector)].find((each) => each.textContent.includes(text ?? ""));
  const began = performance.now();
  target.focus();
  if (typed === undefined) target.click();
  else {
    target.select();
    document.execCommand("insertText", false, typed);
    target.blur();
  }
  const shown = () => [...document.querySelectorAll("tbody td")].some((each) => new RegExp(cell).test(each.textContent));
  while (!shown()) await new Promise(requestAnimationFrame);
  return { seconds: (performance.now() - began) / 1000 };
}`;

function timed(
  page: Page,
  action: { selector: string; text?: string; typed?: string; cell: string },
): Promise<unknown> {
  return page.evaluate(`(${TIMED})(${JSON.stringify(action)})`);
}

export default defineCase({
  title: "The workbench, from a click to rows on screen",
  async run(bench) {
    for (const [size, rows] of Object.entries(SIZES))
      copyFileSync(await bench.rides(bench.scaled(rows)), join(bench.folder, `${size}.csv`));
    const browser = await launchBrowser();
    const page = await browser.newPage({ viewport: { width: 1440, height: 860 } });
    let server: Awaited<ReturnType<typeof startWorkbench>> | undefined;
    /** A new server and page, so that nothing of the file has been read before. */
    const reopen = async (ready: string): Promise<void> => {
      await page.goto("about:blank");
      await server?.stop();
      server = await startWorkbench(bench.folder);
      await page.goto(server.address);
      await page.getByRole("button", { name: "mask" }).first().waitFor();
      await page.getByText(ready).first().waitFor();
    };
    page.on("dialog", (dialog) => dialog.accept());

    try {
      const opening = (size: string) => () =>
        timed(page, { selector: ".welcome button", text: size, cell: "^[0-9A-F]{32}$" });
      const first = await bench.compare({
        name: "First preview of a CSV file",
        contenders: { "1 MB": opening("1 MB"), "1 GB": opening("1 GB") },
        prepare: () => reopen("1 GB.csv"),
        check: async () => assert.match(await page.locator(".toolbar").innerText(), /21 columns/),
      });
      const [small, large] = [first["1 MB"].seconds, first["1 GB"].seconds];
      bench.figure({ name: "First preview, 1 GB", value: large * 1000, unit: "ms", atMost: 1000 });
      bench.figure({ name: "First preview, 1 GB over 1 MB", value: large / small, unit: "times", atMost: 1.5 });

      const steps = {
        rides: { use: "read", with: { path: "1 GB.csv" } },
        hidden: { use: "mask", with: { columns: ["medallion"] } },
      };
      writeFileSync(join(bench.folder, "pipeline.yaml"), JSON.stringify({ steps }));
      await reopen("1 changed");
      await page.getByLabel("Step hidden,").click();
      const selector = 'input[aria-label="Keep"]';
      await page.locator(selector).waitFor();
      // Each round has a value of its own, so that no answer comes from the page's cache.
      let keep = 4;
      const change = () => timed(page, { selector, typed: String(++keep), cell: `^x{${32 - keep}}[0-9A-F]{${keep}}$` });
      const { Workbench } = await bench.compare({
        name: "A property change, on 1 GB",
        contenders: { Workbench: change },
        rounds: 15,
        prepare: () => page.waitForTimeout(300),
        check: async () => assert.equal(await page.locator(selector).inputValue(), String(keep)),
      });
      bench.figure({
        name: "Preview after a property change",
        value: Workbench.seconds * 1000,
        unit: "ms",
        atMost: 200,
      });
    } finally {
      await Promise.all([browser.close(), server?.stop()]);
    }
  },
});
