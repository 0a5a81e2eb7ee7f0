// Plugins' functions inside DuckDB. Each call goes by way of the host to the plugin's own worker, so the
// watchdog can end that worker without harm to DuckDB.
import type { DataChunk } from "@duckdb/node-bindings";
import { childrenOf, offsetsOf } from "../../batch/layout.ts";
import type { Column, Type } from "../../batch/types.ts";
import type { FunctionSignature } from "../../contract/documents.ts";
import { PluginFunction } from "../../plugin-adapter/functions.ts";
import { askHost } from "../../sandbox/port.ts";
import { materialize } from "../../support/lazy-bytes.ts";
import { aggregated } from "./aggregated.ts";
import { duckdb } from "./bindings.ts";
import { type FunctionCall, innerName } from "./messages.ts";
import { readVector } from "./read-vector.ts";
import { quote, sqlType } from "./types.ts";

export interface SqlFunction {
  name: string;
  takes: Type[];
  returns: Type;
  /** Gives it the name that queries use. */
  macro?: string;
  call(input: DataChunk): Column;
}

/** DuckDB's Node API cannot register an aggregate, so one is a scalar function of each group's `list`. */
export function sqlFunction(signature: FunctionSignature, callee: number): SqlFunction {
  const plugin = new PluginFunction(
    (name, phase, batch) =>
      askHost({ callee, args: [name, phase, materialize(batch)] } satisfies FunctionCall) as Uint8Array,
    signature,
  );
  const { arguments: types, aggregate, returns } = signature;
  const name = innerName(signature.name);
  const names = types.map((_, index) => `a${index}`);
  // As everywhere in Sluiceway, any value can be had as text.
  const given = types.map((type, at) => (type.kind === "text" ? `${names[at]}::${sqlType(type)}` : names[at]));
  const fields = [...types.map((type, at) => ({ name: names[at], type })), { name: "counted", type: { kind: "bool" } }];
  const takes = aggregate ? [{ kind: "list", item: { kind: "struct", fields } } as Type] : types;
  const listed = `list({${[...names.map((each, at) => `${each}: ${given[at]}`), "counted: true"]}})`;
  return {
    name,
    takes,
    returns,
    macro: `create macro ${quote(signature.name)}(${names}) as ${quote(name)}(${aggregate ? listed : given})`,
    call(input) {
      const rows = duckdb.data_chunk_get_size(input);
      const columns = takes.map((type, at) => readVector(duckdb.data_chunk_get_vector(input, at), type, rows));
      if (!aggregate) return plugin.call("scalar", rows, columns).column;
      const [items] = childrenOf(columns[0]);
      return aggregated(plugin, offsetsOf(columns[0]), childrenOf(items).slice(0, -1));
    },
  };
}
