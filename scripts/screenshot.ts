// Retakes docs/workbench.png: the example pipeline, on its generated rides, just after a run.
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { launchBrowser, startWorkbench } from "./open-workbench.ts";

const scratch = mkdtempSync(join(tmpdir(), "sluiceway-screenshot-"));
cpSync("examples/rides", join(scratch, "rides"), { recursive: true });
const [server, browser] = await Promise.all([startWorkbench(join(scratch, "rides")), launchBrowser()]);
try {
  const page = await browser.newPage({ viewport: { width: 1366, height: 770 }, colorScheme: "light" });
  await page.goto(server.address);
  await page.getByRole("button", { name: "Run", exact: true }).click();
  await page.getByText("Finished").waitFor();
  await page.getByLabel("Step taxed,").click();
  await page.getByRole("tab", { name: "Preview" }).click();
  await page.getByText("1 new").waitFor();
  await page.getByLabel("Percent", { exact: true }).first().waitFor();

  await page.getByRole("columnheader", { name: "total_with_tax" }).waitFor();
  await page.screenshot({ path: "docs/workbench.png" });
} finally {
  await Promise.all([browser.close(), server.stop()]);
  rmSync(scratch, { recursive: true });
}
