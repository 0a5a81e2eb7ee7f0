import { join } from "node:path";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { Batch } from "../../host/src/batch/batch.ts";
import { formatType } from "../../host/src/batch/schema.ts";
import { createHost } from "../../host/src/index.ts";
import { anyTable, SEEDED, sampleTable } from "../batch/arbitraries.ts";
import { folder, readTable, writeTable } from "./files.ts";

const host = await createHost({ batchRows: 7 });
afterAll(() => host.close());

function convert(from: object, to: object) {
  return host.run({ steps: { in: { use: "read", with: { ...from } }, out: { use: "write", with: { ...to } } } });
}

/** A CSV file gets a JSON string without its quotes, which is text and no longer JSON. Within a list it keeps them. */
function withoutJsonStrings(row, schema) {
  const strings = schema.filter(({ name, type }) => type.kind === "json" && typeof row[name] === "string");
  return { ...row, ...Object.fromEntries(strings.map(({ name }) => [name, [row[name]]])) };
}

test.each([
  ["csv", { "empty-rows": "keep" }],
  ["jsonl", {}],
  ["json", {}],
  ["xlsx", { "empty-rows": "keep" }],
  ["parquet", {}],
  ["arrows", {}],
])("every type comes back from a pipeline through .%s", async (extension, properties) => {
  const [path, result] = [join(folder, `through.${extension}`), join(folder, "result.arrow")];
  const property = fc.asyncProperty(anyTable, async ({ schema, rows: drawn }) => {
    fc.pre(drawn.length > 0);
    const rows = extension === "csv" ? drawn.map((row) => withoutJsonStrings(row, schema)) : drawn;
    await convert({ path: await writeTable("source.arrow", Batch.fromRows(rows, schema)) }, { path });
    const types = Object.fromEntries(schema.map(({ name, type }) => [name, formatType(type)]));
    // JSON's objects are otherwise read as structs, which cannot tell a missing key from a null.
    const raw = Object.keys(types).filter((name) => /json|map/.test(types[name]));
    await convert({ path, types, ...properties, ...(extension.startsWith("json") && { raw }) }, { path: result });
    expect(await readTable(result)).toMatchObject({ schema, rows });
  });
  await fc.assert(property, { ...SEEDED, numRuns: 12, examples: [[sampleTable(60)]] });
});
