// Runs one case in a process of its own, so that no case inherits another's compiled code or garbage.
import { writeFileSync } from "node:fs";
import { availableParallelism, cpus, totalmem } from "node:os";
import { Bench, type BenchOptions, type Case } from "./case.ts";
import type { CaseResult } from "./results.ts";

const [name, resultFile, optionsJson] = process.argv.slice(2);
const options: BenchOptions = JSON.parse(optionsJson);
const { title, run }: Case = (await import(`../cases/${name}.ts`)).default;

const bench = new Bench(options);
await run(bench);

const hardware = `${cpus()[0].model}, ${availableParallelism()} cores, ${Math.round(totalmem() / 2 ** 30)} GiB`;
const machine = `${hardware}, ${process.platform} ${process.arch}, Node ${process.version}`;
const { comparisons, figures } = bench;
const result: CaseResult = { version: 1, title, machine, scale: options.scale, comparisons, figures };
writeFileSync(resultFile, JSON.stringify(result, null, 2));
