import { folderWith, testHost } from "../support/run.ts";

/** A pipeline of `read`, `sql` and `write` on one file. */
export async function querying(content, properties, { read = {}, name = "in.csv", host = {}, grants = {} } = {}) {
  const folder = folderWith({ [name]: content });
  const steps = {
    rows: { use: "read", with: { path: name, ...read } },
    query: { use: "sql", with: typeof properties === "string" ? { query: properties } : properties },
    out: { use: "write", with: { path: "out.jsonl" } },
  };
  const own = await testHost(host);
  const options = { cwd: folder.path, grants };
  return {
    folder,
    explain: () => own.explain({ steps }, options),
    async run(more = {}) {
      await own.run({ steps }, { ...options, ...more });
      return folder.rows("out.jsonl");
    },
  };
}

export const query = async (...args: Parameters<typeof querying>) => (await querying(...args)).run();
