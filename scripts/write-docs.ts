import { writeFileSync } from "node:fs";
import { errorsPage } from "./errors-page.ts";
import { functionsPage } from "./functions-page.ts";
import { stepsPage } from "./steps-page.ts";

writeFileSync("docs/steps.md", await stepsPage());
writeFileSync("docs/functions.md", functionsPage());
writeFileSync("docs/errors.md", errorsPage());
