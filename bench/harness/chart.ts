import { type CaseResult, rounded } from "./results.ts";

const [WIDTH, ROW, TOP, BOTTOM] = [900, 20, 44, 12];
/** Where the axis starts and ends, and the ratios there. */
const [LEFT, RIGHT, LOWEST, HIGHEST] = [500, 850, 1 / 4, 64];
const STYLE = `text { font: 12px system-ui, sans-serif; fill: #24292f } line { stroke: #d0d7de }
.faster { fill: #1a7f64 } .slower { fill: #cf4f2e } .even { stroke: #24292f }`;

/** A bar for each ratio against a peer, on a logarithmic axis that has equal speed at 1×. */
export function drawChart(results: CaseResult[]): string {
  const bars = results
    .flatMap(({ comparisons }) => comparisons)
    .filter(({ size }) => size === undefined)
    .flatMap(({ name, timings, targets }) =>
      targets
        .filter(({ of, over }) => /^sluiceway/i.test(of) && !/^sluiceway/i.test(over))
        .map(({ of, over }) => ({
          label: `${name}, beside ${over}`,
          ratio: timings[over].seconds / timings[of].seconds,
        })),
    )
    .sort((a, b) => b.ratio - a.ratio);
  const height = TOP + bars.length * ROW + BOTTOM;

  const grid = [0.25, 1, 4, 16, 64].flatMap((ratio) => [
    `<line x1="${x(ratio)}" x2="${x(ratio)}" y1="${TOP - 4}" y2="${height - BOTTOM}"${ratio === 1 ? ' class="even"' : ""}/>`,
    `<text x="${x(ratio)}" y="${TOP - 10}" text-anchor="middle">${ratio}×</text>`,
  ]);
  const rows = bars.flatMap(({ label, ratio }, index) => {
    const [y, start, end] = [TOP + index * ROW, x(Math.min(ratio, 1)), x(Math.max(ratio, 1))];
    return [
      `<text x="${LEFT - 12}" y="${y + 14}" text-anchor="end">${escapeXml(label)}</text>`,
      `<rect x="${start}" y="${y + 3}" width="${end - start}" height="${ROW - 6}" class="${ratio < 1 ? "slower" : "faster"}"/>`,
      `<text x="${end + 6}" y="${y + 14}">${rounded(ratio)}×</text>`,
    ];
  });
  const title = "Speed of Sluiceway over its peer";
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" role="img"><title>${title}</title>`,
    `<style>${STYLE}</style><rect width="100%" height="100%" fill="#fff"/>`,
    `<text x="${(LEFT + RIGHT) / 2}" y="16" text-anchor="middle">${title}</text>`,
    ...grid,
    ...rows,
    "</svg>\n",
  ].join("\n");
}

function x(ratio: number): number {
  const along = Math.log(ratio / LOWEST) / Math.log(HIGHEST / LOWEST);
  return Math.round(LEFT + Math.min(1, Math.max(0, along)) * (RIGHT - LEFT));
}

function escapeXml(text: string): string {
  return text.replace(/[<>&]/g, (char) => `&#${char.charCodeAt(0)};`);
}
