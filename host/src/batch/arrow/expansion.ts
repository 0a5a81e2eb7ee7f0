// Dictionaries, runs and views let a few bytes stand for many. This tells how many, before they are made.
import * as arrow from "@uwdata/flechette";
import { childrenOf, childTypes, holdsBytes, isValid, offsetsOf, widthOf } from "../layout.ts";
import type { Column, Type } from "../types.ts";
import { entriesOf, isEncoded, itemsOf, offsetAt, runsIn, type Source, viewsOf } from "./columns.ts";

const { Type: Id } = arrow;
const OFFSET_BYTES = 4;

/** About the bytes that the rows from `start` to `end` gain as a column. Damage is left for the conversion to find. */
export function expandedBytes(source: Source, type: Type, start: number, end: number): number {
  if (!isEncoded(source.type)) return 0;
  const validity = source.nullCount > 0 ? source.validity : undefined;
  let bytes = (end - start) * Math.max(OFFSET_BYTES, widthOf(type));
  switch (source.type.typeId) {
    case Id.Null:
      return bytes;
    case Id.Dictionary: {
      const entries = entriesOf(source, type);
      if (widthOf(type) > 0) return bytes;
      for (let row = start; row < Math.min(end, source.values.length); row++) {
        const key = Number(source.values[row]);
        if (isValid(validity, row)) bytes += rowBytes(entries, key, key + 1);
      }
      return bytes;
    }
    case Id.RunEndEncoded: {
      const entries = entriesOf(source, type);
      for (const [run, from, to] of runsIn(source, start, end)) bytes += (to - from) * rowBytes(entries, run, run + 1);
      return bytes;
    }
    case Id.Utf8View:
    case Id.BinaryView: {
      const words = viewsOf(source);
      for (let row = start; row < end; row++) if (isValid(validity, row)) bytes += Math.max(0, words[row * 4]);
      return bytes;
    }
    case Id.ListView:
    case Id.LargeListView: {
      const items = entriesOf(source, childTypes(type)[0]);
      for (let row = start; row < Math.min(end, source.sizes.length); row++) {
        const first = Number(source.offsets[row]);
        if (isValid(validity, row)) bytes += rowBytes(items, first, first + Number(source.sizes[row]));
      }
      return bytes;
    }
    default: {
      const [from, to] = type.kind === "struct" ? [start, end] : [offsetAt(source, start), offsetAt(source, end)];
      return childTypes(type).reduce((sum, child, index) => {
        const items = itemsOf(source, type)[index];
        return from >= 0 && from <= to && to <= items.length ? sum + expandedBytes(items, child, from, to) : sum;
      }, 0);
    }
  }
}

function rowBytes(column: Column, start: number, end: number): number {
  if (!(start >= 0 && start <= end && end <= column.length)) return 0;
  const [from, to] = column.offsets ? [offsetsOf(column)[start], offsetsOf(column)[end]] : [start, end];
  if (holdsBytes(column.type)) return (end - start) * OFFSET_BYTES + to - from;
  const own = (end - start) * Math.max(OFFSET_BYTES, widthOf(column.type));
  return childrenOf(column).reduce((sum, child) => sum + rowBytes(child, from, to), own);
}
