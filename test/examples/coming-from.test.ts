// A test for each row of "Extensions" in docs/coming-from.md, under the words of its first column.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { CELL_STYLES } from "../../host/src/batch/types.ts";
import { Batch } from "../../host/src/index.ts";
import { packagePath } from "../../host/src/support/paths.ts";
import { PROBE } from "../sdk/probe.ts";
import { example, host, logged } from "./examples.ts";

const aperture = await example("aperture");
const streamsets = await example("streamsets");
const rocket = await example("rocket");
const talend = await example("talend");

const shown: string[] = [];
function row(concept: string, check: () => unknown) {
  shown.push(concept);
  test(concept, check);
}

const people = { use: "read", with: { path: talend.path("people.csv") } };
const INVOICE = aperture.path("invoice/plugin.wasm");

/** The form of the invoice exporter, with its properties by name. */
async function invoiceForm(given: object, changed?: string, settings = {}, grants = {}) {
  const sales = { use: "generate", with: { rows: 1 } };
  const out = {
    use: "write",
    with: { path: aperture.path("x.xml"), format: INVOICE, amount: "amount", customer: "name", ...given },
  };
  const form = await host.form({ settings, steps: { sales, out } }, "out", { changed, grants });
  return { ...form, named: Object.fromEntries(form.properties.map((property) => [property.name, property])) };
}

row("Step metadata and icon", async () => {
  expect((await host.inspect(aperture.path("share/plugin.wasm"))).manifest).toMatchObject({
    name: "share",
    version: "1.0.0",
    author: "The Sluiceway authors",
    licence: "Apache-2.0",
    category: ["Examples", "Numbers"],
    icon: expect.stringMatching(/^<svg/),
    help: "https://example.com/share",
  });
});

row("Input, output and process nodes", async () => {
  const { exporter } = (await host.inspect(INVOICE)).manifest.kinds;
  expect(exporter?.inputs).toMatchObject([
    { name: "in" },
    { name: "customers", label: expect.any(String), optional: true },
  ]);
  const problems = await host.validate({
    steps: { people, told: { use: "notify", from: "people.out", with: { message: "x" } } },
  });
  expect(problems).toMatchObject([{ step: "told" }]);
});

row("Step properties and the column chooser", async () => {
  const { named, problems } = await invoiceForm({ amount: "amuont", taxed: "perhaps" });
  expect(named.amount).toMatchObject({ kind: "column", required: true, group: "Columns", order: 1 });
  expect(problems.map(({ property }) => property)).toEqual(["amount", "taxed"]);
  const shares = { use: aperture.path("share/plugin.wasm"), with: { column: "city" } };
  expect(await host.validate({ steps: { people, shares } })).toMatchObject([
    { message: expect.stringMatching(/money/) },
  ]);
});

row("Custom chooser; labels, defaults and disabled state worked out live", async () => {
  const { rate } = (await invoiceForm({ country: "de", taxed: false })).named;
  expect(rate).toMatchObject({ label: "Mehrwertsteuer", default: "19", disabled: true });
  expect(rate.choices?.[1]).toEqual({ value: "7", label: "7%" });
  expect((await invoiceForm({ country: "de", rate: "20" })).problems).toMatchObject([{ property: "rate" }]);
});

row("On-change handlers", async () => {
  const afterCountry = (await invoiceForm({ country: "de", rate: "5", note: "old" }, "country")).values;
  expect([afterCountry.rate, afterCountry.note]).toEqual(["19", undefined]);
  expect((await invoiceForm({ rate: "5" }, "rate")).values.note).toBe("Taxed at a chosen rate of 5%");
});

row("Step settings and the HTTP client", async () => {
  const server = createServer((request, response) => response.end(request.url === "/gb" ? "21,3\n" : "")).listen(
    0,
    "127.0.0.1",
  );
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, "listening");
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const settings = { [INVOICE]: { "rates-url": origin } };
  const grants = { plugins: { [INVOICE]: { digest: "any", http: [{ origin, methods: ["GET"] }] } } };
  expect((await invoiceForm({}, undefined, settings, grants)).named.rate.choices).toMatchObject([
    { value: "21" },
    { value: "3" },
  ]);
  expect((await invoiceForm({}, undefined, settings)).problems).toContainEqual(
    expect.objectContaining({ category: "grant" }),
  );
});

row("Is-complete handler", async () => {
  const complete = async (given: object) =>
    (await host.form({ steps: { people, kept: { use: "filter", with: given } } }, "kept")).complete;
  const forms = [{}, { column: "city" }, { column: "city", op: "is-null" }, { column: "city", value: "Miami" }];
  expect(await Promise.all(forms.map(complete))).toEqual([false, false, true, true]);
});

row("Output layout", async () => {
  const steps = { people, twins: { use: "reverse" }, fewer: { use: "select", with: { drop: ["city"] } } };
  const { schema } = await host.preview({ steps });
  expect(schema.map(({ name }) => name)).toEqual(["person", "person.reversed", "city.reversed"]);
});

row("A cell's value by row number, and its style", async () => {
  const shares = await host.preview(aperture.pipeline, { step: "shares" });
  expect(shares.toColumns().row).toEqual([1n, 2n, 3n, 4n]);
  const styles = [...(shares.data.columns.at(-1)?.styles ?? [])].map((style) => CELL_STYLES[style]);
  expect(styles).toEqual(["warning", undefined, undefined, undefined]);
});

row("Interactive mode", async () => {
  logged.length = 0;
  await host.preview(aperture.pipeline, { step: "shares" });
  expect(logged).toEqual([expect.stringMatching(/preview/)]);
  await host.run(aperture.pipeline);
  expect(logged).toHaveLength(1);
});

row("Preprocessing and indexes", () => {
  expect(aperture.lines("out/shares.csv").slice(0, 3)).toEqual([
    "customer,item,amount,row,share,label",
    "c1,Desk,240.00,1,60.0,1. Desk",
    "c2,Lamp,35.50,2,8.9,2. Lamp",
  ]);
});

row("Custom parser, with parameters and several tables", async () => {
  expect(aperture.summary.customers).toMatchObject({ rowsOut: { out: 2 }, found: { delimiter: ";" } });
  expect(aperture.summary.sales.rowsOut.out).toBe(4);
  await expect(
    host.preview({
      steps: {
        other: {
          use: "read",
          with: {
            path: aperture.path("ledger.sections"),
            format: aperture.path("sections/plugin.wasm"),
            table: "stock",
          },
        },
      },
    }),
  ).rejects.toThrow(/customers, sales/);
});

row("Custom file generator", () => {
  expect(aperture.lines("out/invoice.xml")).toEqual([
    '<invoice sales="4" rate="5">',
    '  <sale net="240.00" tax="12.00">Amara Okafor</sale>',
    '  <sale net="35.50" tax="1.78">Björn &#38; Sons &#60;Ltd&#62;</sale>',
    '  <sale net="120.00" tax="6.00">Amara Okafor</sale>',
    '  <sale net="4.50" tax="0.23">c9</sale>',
    "</invoice>",
  ]);
});

const RIDES = readFileSync(packagePath("examples/rides/rides.csv"));
const rides = RIDES.toString()
  .trimEnd()
  .split(/\r?\n/)
  .slice(1)
  .map((line) => line.split(","))
  .filter(([id]) => id);
const sound = rides.filter((ride) => /^[\d :.-]+$/.test(ride[11]));
const paid = (type: (name: string) => boolean) => sound.filter((ride) => type(ride[3])).length;

row("Origin, with its offset", async () => {
  const steps = { made: { use: "generate", with: { rows: 20_000 } } };
  expect((await host.preview({ steps }, { offset: 19_998, rows: 5 })).toColumns().id).toEqual([19_999n, 20_000n]);
});

row("Processor, by batch or by record", () => {
  const ends = streamsets
    .lines("out/cards.csv")
    .slice(1)
    .map((line) => line.split(",").slice(-2).join());
  expect(ends.filter((end) => !/^(x+\d{4},[A-Z][\w ]+|,)$/.test(end))).toEqual([]);
  expect(ends).toContainEqual(expect.stringMatching(/,Visa$/));
});

row("Destination", () => {
  expect(streamsets.lines("out/cards.csv")).toHaveLength(streamsets.summary.cards.rowsOut.out + 1);
});

row("Lanes and the stream selector", () => {
  expect(streamsets.summary.paid.rowsOut).toEqual({
    out: paid((type) => type === "CRD"),
    rest: paid((type) => type !== "CRD"),
  });
});

row("Error records", () => {
  expect(streamsets.lines("out/errors.jsonl")).toHaveLength(rides.length - sound.length);
});

row("Configuration issues", async () => {
  const parts = { use: "split", with: { column: "person", delimiter: "", to: "rows", into: ["a", "b"] } };
  expect(await host.validate({ steps: { people, parts } })).toMatchObject([
    { property: "into" },
    { property: "delimiter" },
  ]);
});

row("Field paths", () => {
  expect(JSON.parse(streamsets.lines("out/errors.jsonl")[0])["_error.message"]).toMatch(/is not a timestamp/);
});

row("Whole file format", () => {
  const gzipped = gzipSync(RIDES);
  const crc32 = gzipped.readUInt32LE(gzipped.length - 8);
  const lines = RIDES.toString().split("\n").length - 1;
  expect(streamsets.lines("out/checksums.csv")).toEqual([
    "name,size,crc32,lines",
    `rides.csv,${RIDES.length},${crc32},${lines}`,
  ]);
});

row("Stage metrics", () => {
  expect(streamsets.summary.summed.counters).toEqual({ bytes: RIDES.length });
});

row("Custom batch input", () => {
  expect(rocket.summary.payments.rowsOut.out).toBe(1000);
});

row("Custom streaming input", async () => {
  const stop = new AbortController();
  const steps = { made: { use: "generate", with: { rate: 1000 } }, seen: { use: "log" } };
  const summary = await host.run(
    { steps },
    { follow: true, stop: stop.signal, onProgress: (now) => now.steps[1].rowsIn > 0 && stop.abort() },
  );
  expect(summary.steps[1].rowsIn).toBe(summary.steps[0].rowsOut.out);
});

row("Custom transformation with a new schema", async () => {
  const cities = (await host.preview(rocket.pipeline, { step: "cities" })).toColumns();
  expect(Object.keys(cities)).toEqual(["city", "payments", "total", "typical"]);
  expect((cities.payments as bigint[]).reduce((a, b) => a + b)).toBe(1000n);
});

row("Custom output and its output options", () => {
  const [create, insert] = rocket.lines("out/cities.sql");
  expect(create).toMatch(/^create table if not exists "cities" \(.*primary key \("city"\)\);$/);
  expect(insert).toMatch(/on conflict \("city"\) do update set "payments" = excluded\."payments", "total"/);
});

row("Validation of options", async () => {
  const script = { use: rocket.path("sql-script/plugin.wasm"), writer: { mode: "upsert", "partition-by": ["city"] } };
  const messages = (await host.validate({ steps: { people, script } })).map(({ message }) => message);
  expect(messages.join("\n")).toMatch(/cannot be partitioned.*give `primary-key`/s);
});

row("UDF", async () => {
  const caller = await host.open(PROBE, { with: { job: "call", functions: ["functions"] } });
  const { out } = await caller.process(
    Batch.fromColumns({ a: ["o'NEIL-éva  2nd", "4111 1111 1111 1111", "4112", null] }),
  );
  await caller.close();
  expect(out.toColumns()).toMatchObject({
    title_case: ["O'neil-Éva  2nd", "4111 1111 1111 1111", "4112", null],
    luhn_valid: [false, true, false, null],
  });
});

row("UDAF", async () => {
  const values = { mean: { fn: "geometric_mean", column: "id" } };
  const steps = {
    made: { use: "generate", with: { rows: 4 } },
    all: { use: "aggregate", with: { values, functions: "functions" } },
  };
  expect((await host.preview({ steps })).toRows()[0].mean).toBeCloseTo(24 ** 0.25, 12);
});

row("Report logs and metadata", () => {
  expect(aperture.summary.shares.published).toEqual({ total: "400.00" });
});

row("Component with main and reject flows", () => {
  expect(talend.summary.locals.rowsOut).toEqual({ out: 2, rest: 2 });
});

row("Lookup flow", () => {
  expect(talend.lines("out/locals.csv").slice(1)).toEqual([
    "Ana Ruiz,Miami,Ana,Ruiz,Florida",
    "Lena Novak,Miami,Lena,Novak,Florida",
  ]);
});

row("Begin, main and end parts", () => {
  expect(rocket.lines("out/cities.sql").map((line) => line.split(" ")[0])).toEqual([
    "create",
    ...Array(8).fill("insert"),
  ]);
});

row("Schema propagation", async () => {
  const { outputs } = (await host.explain(talend.pipeline)).steps.find(({ id }) => id === "named") ?? {};
  expect(outputs?.[0].columns?.map(({ name }) => name)).toEqual(["person", "city", "first_name", "last_name"]);
});

row("Table parameters", async () => {
  const counted = { use: "aggregate", with: { values: { a: { column: "city" }, b: { fn: "count", column: "town" } } } };
  const problems = await host.validate({ steps: { people, counted } });
  expect(problems.map(({ code }) => code)).toEqual(["property-required", "unknown-column"]);
});

const statuses = ({ steps }: { steps: { id: string; status: string }[] }) =>
  Object.fromEntries(steps.map(({ id, status }) => [id, status]));

row("Context variables", async () => {
  await host.run(talend.pipeline, { params: { city: "Austin", out: talend.path("austin") } });
  expect(talend.lines("austin/locals.csv").slice(1)).toEqual(["Tom Baker,Austin,Tom,Baker,Texas"]);
});

row("OnSubjobOk and OnSubjobError triggers", async () => {
  expect([talend.summary.announce.status, talend.summary.alarm.status]).toEqual(["done", "skipped"]);
  const pipeline = readFileSync(talend.pipeline, "utf8").replace(
    "with: { column: city }",
    "with: { column: person, key: city, missing: reject }",
  );
  const failure = await host.run({ text: pipeline, file: talend.pipeline }).catch((error) => error);
  expect(statuses(failure.summary)).toMatchObject({ announce: "skipped", alarm: "done" });
});

row("Run-if triggers and return values", async () => {
  logged.length = 0;
  const run = (city: string) => host.run(talend.pipeline, { params: { city, out: talend.path(city) } });
  expect(statuses(await run("Nowhere")).announce).toBe("skipped");
  await run("Boston");
  expect(logged).toContain("Saved 1 people.");
});

test("the page has just these rows", () => {
  const page = readFileSync(packagePath("docs/coming-from.md"), "utf8");
  const [, extensions] = page.split("## Extensions");
  expect([...extensions.matchAll(/^\| ([A-Z].*?) \|/gm)].map(([, concept]) => concept)).toEqual(shown);
});
