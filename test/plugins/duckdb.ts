import { DuckDBInstance } from "@duckdb/node-api";
import { folderWith } from "../support/run.ts";

/** The lines of a query's result as CSV. Each of `files` is a table named as the file is, and a CSV is all text. */
export async function duckdbLines(query: string, files: Record<string, string>): Promise<string[]> {
  const folder = folderWith(files);
  const instance = await DuckDBInstance.create(":memory:", { threads: "1" });
  const connection = await instance.connect();
  for (const name of Object.keys(files)) {
    const [table, format] = name.split(".");
    const source = `read_${format}('${folder.at(name)}'${format === "csv" ? ", all_varchar = true, header = true" : ""})`;
    await connection.run(`create table "${table}" as from ${source}`);
  }
  await connection.run(`copy (${query}) to '${folder.at("out.csv")}'`);
  connection.closeSync();
  instance.closeSync();
  return folder.read("out.csv").replace(/\n$/, "").split("\n");
}
