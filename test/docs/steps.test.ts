import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { packagePath } from "../../host/src/support/paths.ts";
import { stepsPage } from "../../scripts/steps-page.ts";

test("the page of steps matches their manifests (`npm run docs` renews it)", async () => {
  expect(readFileSync(packagePath("docs/steps.md"), "utf8")).toBe(await stepsPage());
});
