import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll } from "vitest";
import { Batch, createHost } from "../../host/src/index.ts";
import { folderWith } from "../support/run.ts";

type Options = Parameters<typeof createHost>[0];
export type Table = string | Batch;

const hosts = new Map<string, ReturnType<typeof createHost>>();
afterAll(() => Promise.all([...hosts.values()].map(async (host) => (await host).close())));

/** One host for each set of options, for all the tests of a file. */
export function hostWith(options: Options = {}) {
  const key = JSON.stringify([options, Object.keys(options)]);
  const host = hosts.get(key) ?? createHost(options);
  hosts.set(key, host);
  return host;
}

/**
 * Runs a step on CSV text or a typed batch, or on one for each of its inputs. Gives its `out` and `errors`
 * ports as batches, and the lines of `out` as CSV.
 */
export async function runStep(use: string, given: object, input: Table | Record<string, Table>, options?: Options) {
  const inputs = Object.entries(typeof input === "string" || input instanceof Batch ? { in: input } : input);
  const fileOf = (port: string, table: Table) => (table instanceof Batch ? `${port}.arrow` : `${port}.csv`);
  const content = (table: Table) => (table instanceof Batch ? table.toArrow() : table);
  const { path: folder, read } = folderWith(
    Object.fromEntries(inputs.map(([port, table]) => [fileOf(port, table), content(table)])),
  );
  const write = (from: string, name: string, more = {}) => ({
    use: "write",
    from,
    with: { path: join(folder, name), ...more },
  });
  const from = Object.fromEntries(inputs.map(([port]) => [port, `read-${port}`]));
  const steps = {
    ...Object.fromEntries(
      inputs.map(([port, table]) => [
        `read-${port}`,
        { use: "read", with: { path: join(folder, fileOf(port, table)) } },
      ]),
    ),
    step: { use, with: given, ...(inputs.length > 0 && { from }) },
    typed: write("step.out", "out.arrow"),
    text: write("step.out", "out.csv"),
    ...(inputs.length > 0 && use !== "mask" && { rejects: write("step.errors", "errors.arrow") }),
  };
  const summary = await (await hostWith(options)).run({ steps }, { everyWorker: true });
  const batch = (name: string) => Batch.fromArrow(readFileSync(join(folder, name)));
  return {
    out: batch("out.arrow"),
    lines: read("out.csv")
      .replace(/\r?\n$/, "")
      .split(/\r?\n/),
    errors: "rejects" in steps ? batch("errors.arrow").toRows() : [],
    summary: summary.steps.find(({ id }) => id === "step"),
  };
}

/** The values of one output column. */
export async function columnAfter(use: string, given: object, input: Batch, name: string) {
  const step = await (await hostWith()).open(use, { with: given });
  try {
    return (await step.process(input)).out.toColumns()[name];
  } finally {
    await step.close();
  }
}
