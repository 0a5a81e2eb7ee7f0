import { expect, onTestFinished, test } from "vitest";
import { loadPlugin } from "../../host/src/toolkit/testing/index.ts";
import { folderWith } from "../support/run.ts";

const RIDES = [
  { city: "Miami Beach", card: "4111111111111111", fare: "12.50", seats: 2n },
  { city: "Oslo", card: "5500005555555559", fare: "7.25", seats: 1n },
  { city: "Oslo", card: "12", fare: "100.00", seats: 4n },
];
const transform = (properties, use?) => (plugin) =>
  plugin.transform(RIDES, { with: properties, types: { fare: "decimal(10,2)" }, ...use });
const values = {
  total: { fn: "sum", column: "fare" },
  most: { fn: "max", column: "seats" },
  last: { fn: "last", column: "card" },
};
// The rig answers requests itself.
const origin = "https://api.example.test";
const grants = {
  plugins: {
    "post-csv": { http: [{ origin, methods: ["POST"] }] },
    "http-lookup": { http: [{ origin, methods: ["GET"] }] },
  },
};
const RECORDS = Buffer.from("c1c2123cc3c4456d", "hex");
const copybook = () => folderWith({ "r.cpy": "01 R.\n 05 NAME PIC XX.\n 05 FARE PIC S999 COMP-3.\n" }).at("r.cpy");

test.each([
  ["mask", transform({ columns: ["card"] })],
  ["add-percent", transform({ column: "fare", into: "taxed" })],
  ["card-type", transform({ column: "card" })],
  ["filter", transform({ column: "fare", op: ">", value: "10" })],
  ["concat", transform({ columns: ["city", "fare"], into: "both" })],
  ["split", transform({ column: "city", delimiter: " ", into: ["first", "second"] })],
  ["reverse", transform({ columns: ["city"] })],
  ["select", transform({ columns: ["city"], limit: 20 })],
  ["aggregate", transform({ by: ["city"], values })],
  ["dedupe", transform({ by: ["city"], keep: "last" })],
  ["lookup", transform({ column: "city" }, { inputs: { table: [{ city: "Oslo", country: "NO" }] } })],
  ["generate", (plugin) => plugin.source({ with: { rows: 2000 } })],
  ["csv", (plugin) => plugin.parse('city,fare\n"Miami\nBeach",12.50\nOslo,\n')],
  ["csv", (plugin) => plugin.export(RIDES)],
  ["json", (plugin) => plugin.parse('{"city":"Oslo","seats":[1,2]}\n{"fare":12.5}\n')],
  ["json", (plugin) => plugin.export(RIDES)],
  ["fixed-width", (plugin) => plugin.parse("city  fare\nMiami 12.5\nOslo  7\n", { with: { widths: [6, 4] } })],
  ["copybook", (plugin) => plugin.parse(RECORDS, { with: { copybook: copybook() } })],
  ["log", (plugin) => plugin.sink(RIDES)],
  ["post-csv", (plugin) => plugin.sink(RIDES, { with: { url: `${origin}/rides` } })],
  ["http-lookup", transform({ url: `${origin}/{city}` }, { http: ({ url }) => ({ body: JSON.stringify({ url }) }) })],
  ["functions", (plugin) => plugin.call("title_case", [["miami beach"]])],
  ["functions", (plugin) => plugin.call("geometric_mean", [[2], [8], [5]])],
])("bundled %s passes the conformance checks (%#)", async (name, run) => {
  const plugin = await loadPlugin(name, { grants });
  onTestFinished(() => plugin.close());
  await run(plugin);
  // A plugin that gathers its input is meant to grow with it.
  expect(await plugin.conforms()).toContain(name === "dedupe" ? "batch-size" : "memory");
});
