// Plugins' functions inside DuckDB. Each call goes by way of the host to the plugin's own worker, so the
// watchdog can end that worker without harm to DuckDB.
import type { DataChunk } from "@duckdb/node-bindings";
import { asBytes, childrenOf, offsetsOf } from "../../batch/layout.ts";
import { concatColumns, sliceColumn } from "../../batch/select.ts";
import type { Column, Type } from "../../batch/types.ts";
import type { FunctionSignature } from "../../contract/documents.ts";
import { askHost } from "../../sandbox/port.ts";
import { PluginFunction } from "../plugin/functions.ts";
import { duckdb } from "./bindings.ts";
import { type FunctionCall, innerName } from "./messages.ts";
import { readVector } from "./read-vector.ts";
import { quote, sqlType } from "./types.ts";

/** Values in one call of an aggregate, so that a large group fits the plugin's memory and time. */
const SLICE = 32_768;

export interface SqlFunction {
  name: string;
  takes: Type[];
  returns: Type;
  /** Gives it the name that queries use. */
  macro: string;
  call(input: DataChunk): Column;
}

/** DuckDB's Node API cannot register an aggregate, so one is a scalar function of each group's `list`. */
export function sqlFunction(signature: FunctionSignature, callee: number): SqlFunction {
  const call = <Result>(...args: unknown[]): Result => askHost({ callee, args } satisfies FunctionCall) as Result;
  const plugin = new PluginFunction({ call }, signature);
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
      return aggregate ? aggregated(plugin, columns[0]) : plugin.call("scalar", rows, columns).column;
    },
  };
}

function aggregated(plugin: PluginFunction, lists: Column): Column {
  const offsets = offsetsOf(lists);
  const [items] = childrenOf(lists);
  const values = childrenOf(items).slice(0, -1);
  const states: Column[] = [];
  const owners: number[] = [];
  for (let start = 0, group = 0; start < items.length || states.length === 0; start += SLICE) {
    const numbers = new Int32Array(Math.min(SLICE, items.length - start));
    const first = group;
    for (let at = 0; at < numbers.length; at++) {
      while (offsets[group + 1] <= start + at) group++;
      numbers[at] = group - first;
    }
    const slices = values.map((column) => sliceColumn(column, start, start + numbers.length));
    states.push(plugin.call("accumulate", numbers.length, [ints(numbers), ...slices], group - first + 1).column);
    for (let owner = first; owner <= group; owner++) owners.push(owner);
  }
  const partial = [ints(Int32Array.from(owners)), concatColumns({ kind: "bytes" }, states)];
  const merged = plugin.call("merge", owners.length, partial, lists.length).column;
  return plugin.call("evaluate", lists.length, [merged]).column;
}

function ints(values: Int32Array): Column {
  return { type: { kind: "int32" }, length: values.length, values: asBytes(values) };
}
