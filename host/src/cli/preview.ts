import { jsonRows } from "../batch/texts.ts";
import { printable } from "../support/errors.ts";
import { formatGrid } from "./grid.ts";
import { type PipelineOptions, withHost } from "./session.ts";
import { plural, print, say } from "./terminal.ts";

export async function preview(
  pipeline: string,
  options: PipelineOptions & { step?: string; rows: number },
): Promise<void> {
  const [step, port] = options.step?.split(/\.(.*)/) ?? [];
  const batch = await withHost(options, (host, call) =>
    host.preview(pipeline, { ...call, step, port, rows: options.rows }),
  );
  if (options.json) {
    for (const line of jsonRows(batch)) print(printable(line));
    return;
  }
  print(formatGrid(batch, process.stdout.columns));
  say(`${plural(batch.length, "row")}, ${plural(batch.schema.length, "column")}`);
}
