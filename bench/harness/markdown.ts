import { type CaseResult, type Comparison, type Figure, figuresOf, isMet, rounded } from "./results.ts";

export function formatCase(result: CaseResult): string {
  const scale = result.scale === 1 ? "" : ` Inputs at ${result.scale} of their size, so targets do not apply.`;
  const timings = result.comparisons.flatMap(timingRows);
  const head = [`## ${result.title}`, `${result.machine}.${scale}`];
  if (result.comparisons.some(({ size }) => size)) return [...head, sweepTable(result.comparisons)].join("\n\n");
  return [
    ...head,
    table(["job", "contender", "median s", "range s", "rows/s", "peak MiB"], timings),
    table(["figure", "measured", "target", ""], figuresOf(result).map(figureRow)),
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** The peer's time over ours, with a row for each subject and a column for each size and way. */
function sweepTable(comparisons: Comparison[]): string {
  const rows = new Map<string, Record<string, string>>();
  for (const { name, size, timings, targets } of comparisons) {
    const cells = targets.map(({ of, over }) => [
      targets.length > 1 ? `${size}: ${of}` : size,
      (timings[over].seconds / timings[of].seconds).toLocaleString("en-US", { maximumSignificantDigits: 2 }),
    ]);
    rows.set(name, { ...rows.get(name), ...Object.fromEntries(cells) });
  }
  const header = Object.keys([...rows.values()][0]);
  return table(
    ["", ...header],
    [...rows].map(([name, cells]) => [name, ...Object.values(cells)]),
  );
}

function timingRows({ name, rows, timings }: Comparison): string[][] {
  return Object.entries(timings).map(([contender, { seconds, samples, peakMiB }], index) => [
    index === 0 ? name : "",
    contender,
    rounded(seconds),
    `${rounded(Math.min(...samples))} to ${rounded(Math.max(...samples))}`,
    rows ? rounded(rows / seconds) : "",
    peakMiB ? rounded(peakMiB) : "",
  ]);
}

function figureRow(figure: Figure): string[] {
  const { name, value, unit, atLeast, atMost } = figure;
  const bounds = [atLeast !== undefined && `at least ${atLeast}`, atMost !== undefined && `at most ${atMost}`];
  const target = bounds.filter(Boolean).join(", ");
  return [name, `${rounded(value)} ${unit}`, target, target && (isMet(figure) ? "met" : "**missed**")];
}

function table(header: string[], rows: string[][]): string {
  if (rows.length === 0) return "";
  return [header, header.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
