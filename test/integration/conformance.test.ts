import { expect, onTestFinished, test } from "vitest";
import { loadPlugin } from "../../host/src/toolkit/testing/index.ts";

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
  ["lookup", transform({ column: "city" }, { inputs: { table: [{ city: "Oslo", country: "NO" }] } })],
  ["generate", (plugin) => plugin.source({ with: { rows: 2000 } })],
  ["csv", (plugin) => plugin.parse('city,fare\n"Miami\nBeach",12.50\nOslo,\n')],
  ["csv", (plugin) => plugin.export(RIDES)],
  ["json", (plugin) => plugin.parse('{"city":"Oslo","seats":[1,2]}\n{"fare":12.5}\n')],
  ["json", (plugin) => plugin.export(RIDES)],
  ["functions", (plugin) => plugin.call("title_case", [["miami beach"]])],
  ["functions", (plugin) => plugin.call("geometric_mean", [[2], [8], [5]])],
])("bundled %s passes the conformance checks (%#)", async (name, run) => {
  const plugin = await loadPlugin(name);
  onTestFinished(() => plugin.close());
  await run(plugin);
  expect(await plugin.conforms()).toContain("memory");
});
