// Writes the table of Unicode's general categories for the SDK's regular expressions, from what this Node knows.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { packagePath } from "../host/src/support/paths.ts";

const NAMES = "Cn Cc Cf Co Cs Ll Lm Lo Lt Lu Mc Me Mn Nd Nl No Pc Pd Pe Pf Pi Po Ps Sc Sk Sm So Zl Zp Zs";
const tests = NAMES.split(" ").map((name) => new RegExp(`\\p{${name}}`, "u"));

const runs: number[] = [];
for (let point = 0, last = 0; point <= 0x10ffff; point++) {
  const character = String.fromCodePoint(point);
  if (point > 0 && tests[last].test(character)) continue;
  last = tests.findIndex((test) => test.test(character));
  runs.push(point * 32 + last);
}
const source = `// Made by scripts/category-table.ts from Unicode ${process.versions.unicode}.

export const CATEGORY_NAMES = "${NAMES}";

/** Where each run of one category starts, times 32, plus the category's index. */
export const CATEGORY_RUNS: StaticArray<i32> = [${runs.join(", ")}];
`;
const path = packagePath("sdk-as/std/regex/category-table.ts");
writeFileSync(path, source);
execFileSync("npx", ["biome", "format", "--write", path]);
