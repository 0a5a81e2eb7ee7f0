// Runs the SQL in its argument. Plain JavaScript, so that no loader adds to DuckDB's time.
import { DuckDBInstance } from "@duckdb/node-api";

const connection = await (await DuckDBInstance.create()).connect();
await connection.run(process.argv[2]);
