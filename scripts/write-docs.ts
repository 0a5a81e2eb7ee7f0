import { writeFileSync } from "node:fs";
import { stepsPage } from "./steps-page.ts";

writeFileSync("docs/steps.md", await stepsPage());
