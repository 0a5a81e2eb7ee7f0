import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { packagePath } from "../../host/src/support/paths.ts";
import { project } from "../support/cli.ts";

test("the example pipeline accounts for every real taxi ride, and shows no card number", async () => {
  const input = join(process.env.SLUICEWAY_DATA, "taxi/nyc_taxi_data.csv");
  const job = project();
  const pipeline = packagePath("examples/rides/pipeline.yaml");
  const { status, stdout, stderr } = await job.sluiceway(
    "run",
    pipeline,
    "-p",
    `input=${input}`,
    "-p",
    "out=.",
    "--json",
  );
  expect(status, stderr).toBe(0);
  const steps = Object.fromEntries(JSON.parse(stdout).steps.map((step) => [step.id, step]));
  expect(steps).toMatchObject({
    rides: { rowsIn: 5386, empty: 3 },
    typed: { rejected: 151 },
    clean: { rowsOut: { out: 5232 } },
  });

  const rides = parse(readFileSync(input), { columns: true });
  const isBroken = (ride) => ride.pickup_datetime.endsWith("asdf");
  const rejects = job
    .read("rejects.jsonl")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line)._error);
  expect(rejects.map(({ line }) => line)).toEqual(rides.flatMap((ride, index) => (isBroken(ride) ? index + 2 : [])));
  for (const { message } of rejects) expect(message).toContain("is not a timestamp");

  const expected = rides
    .filter((ride) => ride.medallion && !isBroken(ride))
    .map((ride) => ({
      ...ride,
      credit_card: ride.credit_card.slice(-4).padStart(ride.credit_card.length, "x"),
      pickup_datetime: ride.pickup_datetime.slice(0, 19).replace(" ", "T"),
      total_with_tax: (Math.floor((Math.round(ride.total_amount * 100) * 1175 + 500) / 1000) / 100).toFixed(2),
    }));
  expect(parse(job.read("clean.csv"), { columns: true })).toEqual(expected);

  const everything = [stdout, stderr, job.read("clean.csv"), job.read("rejects.jsonl")].join("\n");
  const cards = rides.map((ride) => ride.credit_card).filter(Boolean);
  expect(cards).toHaveLength(2433);
  expect(cards.filter((card) => everything.includes(card))).toEqual([]);
});
