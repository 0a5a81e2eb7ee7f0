import assert from "node:assert/strict";
import { PASSWORD, startPostgres } from "../../test/support/postgres.ts";
import { defineCase } from "../harness/case.ts";

const [OURS, PSQL] = ["postgres-write", "psql's \\copy"];

export default defineCase({
  title: "Loading PostgreSQL",
  async run(bench) {
    const rows = bench.scaled(1_000_000);
    const path = await bench.rides(rows);
    const server = await startPostgres();
    const pipeline = (table: string): string =>
      bench.pipeline(table, {
        rides: { use: "read", with: { path } },
        out: { use: "postgres-write", with: { ...server.login(), table } },
      });
    const psql = [server.login().url, "--no-psqlrc", "--command", `\\copy theirs from '${path}' csv header`];
    const digest = (table: string) => server.sql(`select count(*), sum(hashtext(t::text)) from ${table} t`);
    try {
      // Both load a table with the types that Sluiceway infers: integers, decimals, timestamps and text.
      await bench.sluiceway(["run", pipeline("ours")]);
      await server.sql("create table theirs (like ours)");
      await bench.compare({
        name: "CSV into a typed table",
        rows,
        contenders: {
          [OURS]: () => bench.sluiceway(["run", pipeline("ours")]),
          [PSQL]: () => bench.command(server.program("psql"), psql, { env: { PGPASSWORD: PASSWORD } }),
        },
        prepare: (contender) => server.sql(`truncate ${contender === OURS ? "ours" : "theirs"}; checkpoint`),
        check: async () => assert.deepEqual(await digest("ours"), await digest("theirs")),
        targets: [{ of: OURS, over: PSQL, atLeast: 0.667 }],
      });
    } finally {
      await server.stop();
    }
  },
});
