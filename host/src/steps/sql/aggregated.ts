import { asBytes } from "../../batch/layout.ts";
import { concatColumns, sliceColumn } from "../../batch/select.ts";
import type { Column } from "../../batch/types.ts";
import type { PluginFunction } from "../../plugin-adapter/functions.ts";

/** Values in one call of an aggregate, so that a large group fits the plugin's memory and time. */
const SLICE = 32_768;

/** An aggregate's result for each group. Group `n` has the rows of `values` from `offsets[n]` to `offsets[n + 1]`. */
export function aggregated(plugin: PluginFunction, offsets: Int32Array, values: Column[]): Column {
  const groups = offsets.length - 1;
  const states: Column[] = [];
  const owners: number[] = [];
  for (let start = 0, group = 0; start < offsets[groups] || states.length === 0; start += SLICE) {
    const numbers = new Int32Array(Math.min(SLICE, offsets[groups] - start));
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
  const merged = plugin.call("merge", owners.length, partial, groups).column;
  return plugin.call("evaluate", groups, [merged]).column;
}

function ints(values: Int32Array): Column {
  return { type: { kind: "int32" }, length: values.length, values: asBytes(values) };
}
