import { buildFixture } from "../support/plugin.ts";

export const read = (path, more = {}) => ({ use: "read", with: { path, ...more } });
export const write = (path, from?, more = {}) => ({ use: "write", with: { path, ...more }, ...(from && { from }) });
export const cast = (types, more = {}) => ({ use: "cast", with: { types }, ...more });
export const awkward = async (properties, more = {}) => ({
  use: await buildFixture("test/pipeline/awkward.as.ts"),
  with: properties,
  ...more,
});

/** A CSV with a header and a line for each number below `count`. */
export const table = (header, count, line) =>
  `${[header, ...Array.from({ length: count }, (_, at) => line(at))].join("\n")}\n`;

export const stepOf = (summary, id) => summary.steps.find((step) => step.id === id);
