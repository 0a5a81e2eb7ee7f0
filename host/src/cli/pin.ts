import { printable } from "../support/errors.ts";
import { readTextFile, writeTextFile } from "../support/yaml.ts";
import { type PipelineOptions, withHost } from "./session.ts";
import { plural, print, say, table } from "./terminal.ts";

export async function pin(file: string, options: PipelineOptions & { dryRun?: boolean }): Promise<void> {
  const before = readTextFile(file, "pipeline file");
  const { text, columns, locales } = await withHost(options, (host, call) => host.pin({ text: before, file }, call));
  if (options.dryRun) print(text.trimEnd());
  else if (text !== before) writeTextFile(file, text, "pipeline file");
  if (columns.length > 0)
    say(table(columns.map(({ step, column, type, reason }) => [step, column, type ?? `not pinned: ${reason}`])));
  for (const [step, locale] of Object.entries(locales))
    say(`Step "${printable(step)}" gets locale ${locale} for its decimal mark. Change it if the file's is another.`);
  const count = plural(columns.filter(({ type }) => type).length, "column");
  say(text === before ? "There is nothing to pin." : `${options.dryRun ? "Would pin" : "Pinned"} ${count}.`);
}
