import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { Argument, Command } from "commander";
import { wholeNumber } from "../host/src/cli/options.ts";
import { packagePath } from "../host/src/support/paths.ts";
import type { BenchOptions } from "./harness/case.ts";
import { drawChart } from "./harness/chart.ts";
import { formatCase } from "./harness/markdown.ts";
import { type CaseResult, figuresOf, isMet } from "./harness/results.ts";

const all = readdirSync(packagePath("bench/cases")).map((file) => basename(file, ".ts"));
const program = new Command("npm run bench --")
  .description("Runs the benchmarks. Exits with 1 if outputs differ or, at full scale, a target is missed.")
  .addArgument(new Argument("[cases...]", "the cases to run").choices(all).default(all, "all"))
  .option("--scale <fraction>", "shrink the inputs for a quick try", Number, 1)
  .option("--only <pattern>", "of the shapes, steps or formats of a case, those whose names match", "")
  .option("--rounds <count>", "timed rounds after the warm-up", wholeNumber(1, 1000), 5)
  .option(
    "--scratch <folder>",
    "for outputs; a memory file system",
    process.platform === "linux" ? "/dev/shm" : tmpdir(),
  )
  .option("--out <folder>", "for results: JSON for each case, report.md and chart.svg", "bench/results")
  .parse();
const { scale, rounds, scratch, out, only } = program.opts<BenchOptions & { scratch: string; out: string }>();
if (!(scale > 0)) program.error("--scale takes a number above 0.");

const readResult = (file: string): CaseResult => JSON.parse(readFileSync(file, "utf8"));
const remove = (path: string) => rmSync(path, { recursive: true, force: true });
const [inputs, folder] = [tmpdir(), scratch].map((parent) => mkdtempSync(join(parent, "sluiceway-bench-")));
process.on("SIGINT", () => process.exit(130)).on("exit", () => [inputs, folder].forEach(remove));
mkdirSync(out, { recursive: true });

const failures: string[] = [];
for (const name of program.processedArgs[0] as string[]) {
  console.error(`Running ${name}…`);
  const resultFile = join(out, `${name}.json`);
  [resultFile, folder].forEach(remove);
  mkdirSync(folder);
  const options = JSON.stringify({ folder, inputs, scale, rounds, only });
  // Not the whole of tsx, whose source maps break Extism's worker.
  const execArgv = ["--import", "tsx/esm", "--disable-warning=ExperimentalWarning"];
  const child = fork(packagePath("bench/harness/run-case.ts"), [name, resultFile, options], { execArgv });
  const [status] = await once(child, "exit");
  if (status !== 0) {
    failures.push(`Failed: ${name}`);
    continue;
  }
  const result = readResult(resultFile);
  console.log(`${formatCase(result)}\n`);
  const missed = figuresOf(result).filter((figure) => scale >= 1 && !isMet(figure));
  failures.push(...missed.map((figure) => `Missed: ${figure.name}`));
}

// The report also covers the cases that earlier runs left in the folder.
const results = readdirSync(out).flatMap((file) => (file.endsWith(".json") ? readResult(join(out, file)) : []));
writeFileSync(join(out, "report.md"), `${results.map(formatCase).join("\n\n")}\n`);
writeFileSync(join(out, "chart.svg"), drawChart(results));
console.error([...failures, `Results are in ${out}.`].join("\n"));
process.exitCode = failures.length > 0 ? 1 : 0;
