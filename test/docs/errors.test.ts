import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { packagePath } from "../../host/src/support/paths.ts";
import { errorCodes, errorsPage } from "../../scripts/errors-page.ts";

test("the page of error codes matches the source (`npm run docs` renews it)", () => {
  expect(readFileSync(packagePath("docs/errors.md"), "utf8")).toBe(errorsPage());
});

test("it has every code that a test expects and the product's source holds", () => {
  const textOf = (folder) =>
    readdirSync(packagePath(folder), { recursive: true })
      .filter((name) => name.endsWith(".ts"))
      .map((name) => readFileSync(packagePath(folder, name), "utf8"))
      .join();
  const product = ["host/src", "plugins", "sdk-as"].map(textOf).join();
  const expected = [...textOf("test").matchAll(/\bcode(?:: |\)\.toBe\()"([a-z]+(?:-[a-z0-9]+)+)"/g)].map(
    ([, code]) => code,
  );
  const listed = errorCodes();
  expect(expected.length).toBeGreaterThan(100);
  expect([...new Set(expected)].filter((code) => product.includes(`"${code}"`) && !listed.has(code))).toEqual([]);
});
