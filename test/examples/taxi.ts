// Runs examples/taxi in each way that it can run, and compares it with DuckDB on the same rides.
import { once } from "node:events";
import { mkdirSync, readdirSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { packagePath } from "../../host/src/support/paths.ts";
import { duckdbLines } from "../plugins/duckdb.ts";
import { CLI, project } from "../support/cli.ts";

const PIPELINE = packagePath("examples/taxi/pipeline.yaml");
const TOKEN = "a-token-of-some-length";
const MONEY = ["fare_amount", "surcharge", "mta_tax", "tip_amount", "tolls_amount", "total_amount"];
const PREFIXES = {
  Visa: "4",
  MasterCard: "51 52 53 54 55",
  AMEX: "34 37",
  "Diners Club": "300 301 302 303 304 305 36 38",
  Discover: "6011 65",
  JCB: "2131 1800 35",
};
const NETWORKS = Object.entries(PREFIXES).flatMap(([network, prefixes]) =>
  prefixes.split(" ").map((prefix) => `when starts_with(credit_card, '${prefix}') then '${network}'`),
);

const JUDGED = `
  select *, rowid + 2 as line, row_number() over (order by rowid) as nth, case
    when payment_type = 'CRD' and coalesce(trim(credit_card), '') = '' then 'card-has-number'
    when try_cast(pickup_datetime as timestamp) is null or try_cast(dropoff_datetime as timestamp) is null
      then 'not-convertible'
    end as code
  from rides where medallion is not null`;
const time = (name: string) => `strftime(${name}::timestamp, '%Y-%m-%dT%H:%M:%S') as ${name}`;
const degrees = (name: string) => `regexp_replace(${name}::double::text, '\\.0$', '') as ${name}`;
const money = MONEY.map((name) => `${name}::decimal(9,2) as ${name}`);
const places = ["pickup", "dropoff"].flatMap((end) => [
  time(`${end}_datetime`),
  degrees(`${end}_latitude`),
  degrees(`${end}_longitude`),
]);
const CLEAN = `
  select *, pickup_latitude || ', ' || pickup_longitude as pickup_location,
    dropoff_latitude || ', ' || dropoff_longitude as dropoff_location, total_amount - tip_amount as trip_revenue
  from (
    select * exclude (line, nth, code) replace (
        ${[...money, ...places].join(", ")},
        lpad(right(credit_card, 4), length(credit_card)::int, 'x') as credit_card),
      case when payment_type is distinct from 'CRD' then 'n/a' ${NETWORKS.join(" ")} else 'Other' end as credit_card_type
    from (${JUDGED}) where code is null)`;

const linesOf = (text: string) => text.trimEnd().split(/\r?\n/);
const reasonOf = ({ line, code }) => `${line},${code}`;

/** `counts` are those of the good rides, and of the rejected ones by code. */
export function testTaxi(content: string, counts: Record<string, number>) {
  const cards = parse(content, { columns: true }).flatMap((ride) => ride.credit_card.trim() || []);

  async function expectRight(
    csv: string,
    reasons: { line: number; code: string }[],
    everything: string,
    place = "line",
  ) {
    const files = { "rides.csv": content };
    const [header, ...rides] = linesOf(csv);
    const [names, ...expected] = await duckdbLines(CLEAN, files);
    expect(header).toBe(names);
    expect(rides.toSorted()).toEqual(expected.toSorted());
    const rejected = await duckdbLines(`select ${place}, code from (${JUDGED}) where code is not null`, files);
    expect(reasons.map(reasonOf).sort()).toEqual(rejected.slice(1).sort());

    const found = { rides: rides.length };
    for (const { code } of reasons) found[code] = (found[code] ?? 0) + 1;
    expect(found).toEqual(counts);
    expect(cards.filter((card) => everything.includes(card))).toEqual([]);
  }

  function job() {
    const made = project();
    mkdirSync(join(made.folder, "inbox"));
    return {
      ...made,
      args: ["run", PIPELINE, "-p", "input=inbox", "-p", "out=out"],
      /** The file is old, so that a following run does not wait for more of it. */
      deliver(name: string, text: string) {
        writeFileSync(join(made.folder, "inbox", name), text);
        utimesSync(join(made.folder, "inbox", name), 1e9, 1e9);
      },
      written: () => readdirSync(join(made.folder, "out")).sort(),
      async expectFiles(rides: string, rejects: string, log: string) {
        const [csv, jsonl] = [made.read(`out/${rides}`), made.read(`out/${rejects}`)];
        const reasons = linesOf(jsonl).map((line) => JSON.parse(line)._error);
        await expectRight(csv, reasons, csv + jsonl + log);
      },
    };
  }

  test("a single run gives DuckDB's rides and rejects, and shows no card number", async () => {
    const { sluiceway, args, deliver, expectFiles } = job();
    deliver("rides.csv", content);
    const { status, stderr } = await sluiceway(...args);
    expect(status, stderr).toBe(0);
    await expectFiles("rides.csv", "rejects.jsonl", stderr);
  });

  test("so does --follow, after which --catch-up delivers only a new file", async () => {
    const { start, sluiceway, args, deliver, expectFiles, written, read } = job();
    deliver("first.csv", content);
    const flags = ["--state", "state", "--log-format", "json"];
    const following = start(process.execPath, [CLI, ...args, ...flags, "--follow", "--metrics-port", "0"], {
      SLUICEWAY_TOKEN: TOKEN,
    });
    const delivered = async () => {
      const [url] = following.output.stderr.match(/http:\/\/127\.0\.0\.1:\d+/) ?? [];
      return url && (await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${TOKEN}` } })).text();
    };
    await expect.poll(delivered, { timeout: 30_000 }).toContain(`rows_in_total{step="out"} ${counts.rides}\n`);
    following.child.kill("SIGINT");
    const { status, stderr } = await following.ended;
    expect(status, stderr).toBe(0);
    await expectFiles("rides-000001.csv", "rejects-000001.jsonl", stderr);

    const [id] = linesOf(read("out/rides-000001.csv"))[1].split(",");
    const [header, ...rides] = linesOf(content);
    deliver("second.csv", `${header}\n${rides.find((ride) => ride.startsWith(id))?.replace(id, "NEW")}\n`);
    expect((await sluiceway(...args, ...flags, "--catch-up")).status).toBe(0);
    expect(written()).toEqual(["rejects-000001.jsonl", "rides-000001.csv", "rides-000002.csv"]);
    expect(linesOf(read("out/rides-000002.csv")).slice(1)).toEqual([expect.stringMatching(/^NEW,/)]);
  });

  test("so does serve", async () => {
    const { child, ended } = project().start(process.execPath, [CLI, "serve", PIPELINE, "--port", "0"], {
      SLUICEWAY_TOKEN: TOKEN,
    });
    const [url] = await once(child.stdout, "data");
    const post = async (accept: string) => {
      const headers = { authorization: `Bearer ${TOKEN}`, "content-type": "text/csv", accept };
      return (await fetch(url.trim(), { method: "POST", headers, body: content })).text();
    };
    const [csv, json] = [await post("text/csv"), await post("application/json")];
    child.kill("SIGTERM");
    // The answer has a last column for the reasons, and counts rows where a file counts lines.
    const rides = linesOf(csv).flatMap((line) => (line.startsWith(",") ? [] : line.replace(/,(_error)?$/, "")));
    await expectRight(rides.join("\n"), JSON.parse(json).errors, csv + json + (await ended).stderr, "nth");
  });
}
