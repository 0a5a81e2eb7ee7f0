// The job of jobs/shapes.ts as a careful person would write it for Node, with no sandbox.
const SURROGATE = /[\ud800-\udfff]/;

function mask(text) {
  if (text === null) return null;
  // Only text with a character outside the basic plane needs counting by code point.
  const characters = SURROGATE.test(text) ? [...text] : text;
  const { length } = characters;
  if (length <= 4) return "x".repeat(length);
  return "x".repeat(length - 4) + (characters === text ? text.slice(-4) : characters.slice(-4).join(""));
}

export function maskRows(rows, masked, dirty) {
  const out = [];
  for (const row of rows) {
    if (dirty && !/^\d+$/.test(row.c0)) continue;
    const copy = { ...row };
    if (dirty) copy.c0 = Number(row.c0);
    for (const name of masked) copy[name] = mask(row[name]);
    out.push(copy);
  }
  return out;
}
