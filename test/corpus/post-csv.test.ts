import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { project } from "../support/cli.ts";
import { server } from "../support/server.ts";

test("the taxi file reaches a server only once it is granted, and each row once", async () => {
  const taxi = join(process.env.SLUICEWAY_DATA, "taxi/nyc_taxi_data.csv");
  const api = await server();
  const steps = {
    rides: { use: "read", with: { path: taxi } },
    post: { use: "post-csv", with: { url: `${api.origin}/rides` } },
  };
  const here = project({ "pipeline.yaml": JSON.stringify({ steps }) });

  const refused = await here.sluiceway("run", "pipeline.yaml");
  expect(refused).toMatchObject({
    status: 3,
    stderr: expect.stringContaining(`- { origin: "${api.origin}", methods: [POST] }`),
  });
  expect(api.requests).toEqual([]);

  expect(await here.sluiceway("grant", "pipeline.yaml", "--yes")).toMatchObject({ status: 0 });
  expect(await here.sluiceway("run", "pipeline.yaml")).toMatchObject({ status: 0 });
  const expected = parse(readFileSync(taxi), { columns: true, skip_records_with_empty_values: true, bom: true });
  expect(expected).toHaveLength(5383);
  expect(api.requests.flatMap(({ body }) => parse(body, { columns: true }))).toEqual(expected);
});
