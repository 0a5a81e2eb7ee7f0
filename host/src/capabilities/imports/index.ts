import type { Channel } from "../channel.ts";
import type { Handles } from "../handles.ts";
import { checkCount, collect, countItems, countPairs, type Found, type Items, itemAt } from "../items.ts";
import { Refused } from "../refusal.ts";
import type { DiskQuota } from "../storage/quota.ts";
import { RowIndex } from "../storage/row-index.ts";

/** Each row costs the host about 30 bytes of memory, however much has spilled. */
const MOST_ROWS = 2 ** 24;

export function indexImport(channel: Channel, indexes: Handles<RowIndex>, quota: DiskQuota): object {
  function withRoom(handle: number, count: number): RowIndex {
    const rows = [...indexes.open.values()].reduce((sum, index) => sum + index.rows, count);
    if (rows > MOST_ROWS) throw new Refused("limit", `The indexes of an instance hold at most ${MOST_ROWS} rows.`);
    return indexes.get(handle);
  }

  return {
    create(): number {
      channel.allowed();
      return indexes.add(() => new RowIndex(quota));
    },
    append(handle: number, values: Items): number {
      const count = countItems(values);
      const index = withRoom(handle, count);
      for (let i = 0; i < count; i++) index.append(itemAt(values, i));
      return index.rows - count;
    },
    put(handle: number, keys: Items, values: Items): void {
      const count = countPairs(keys, values);
      const index = withRoom(handle, count);
      for (let i = 0; i < count; i++) index.put(itemAt(keys, i), itemAt(values, i));
    },
    getByRow(handle: number, rows: Uint32Array): Found {
      const index = indexes.get(handle);
      return collect(checkCount(rows.length), (i) => index.byRow(rows[i]));
    },
    getByKey(handle: number, keys: Items): Found {
      const index = indexes.get(handle);
      return collect(countItems(keys), (i) => index.byKey(itemAt(keys, i)));
    },
    rows: (handle: number) => indexes.get(handle).rows,
    destroy: (handle: number) => indexes.take(handle).destroy(),
  };
}
