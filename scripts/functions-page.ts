import type { Definition } from "../host/src/expressions/functions/define.ts";
import { FAMILIES } from "../host/src/expressions/functions/index.ts";

/** docs/functions.md, from the table that types the expressions. */
export function functionsPage(): string {
  const sections = Object.entries(FAMILIES).map(([title, definitions]) =>
    [`## ${title}`, "", "| function | gives | example |", "| --- | --- | --- |", ...definitions.map(row)].join("\n"),
  );
  const introduction =
    "For [expressions](expressions.md). Arguments in `[ ]` may be left out. A null argument gives null, unless a function says\notherwise. `npm run docs` makes this page from the source, and a test runs every example.";
  return `${["# Functions", introduction, ...sections].join("\n\n")}\n`;
}

function row({ usage, aliases = [], help, example: [call, result] }: Definition): string {
  const others = aliases.length > 0 ? ` Other names: ${aliases.map((name) => `\`${name}\``).join(", ")}.` : "";
  const cells = [`\`${usage}\``, help + others, `\`${call}\` is \`${result}\``];
  return `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
}
