import { optionalDriver } from "../../support/optional-driver.ts";

/** DuckDB's C API. Its vectors are laid out much like Sluiceway's columns, so few values are touched one by one. */
export const duckdb = (await optionalDriver(import("@duckdb/node-bindings"), "@duckdb/node-bindings")).default;
