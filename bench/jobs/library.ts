// One session of the library, with rows, columns and Arrow, beside the same logic in plain JavaScript.
import assert from "node:assert/strict";
import type { Row, Session } from "../../host/src/index.ts";
import type { Bench } from "../harness/case.ts";
import { type Entry, repeating } from "../harness/sweep.ts";

const PLAIN = "plain JavaScript";
const COMPARED_ROWS = 1000;

export async function throughLibrary(
  bench: Bench,
  session: Session,
  rows: Row[],
  plain: (rows: Row[]) => Row[],
): Promise<Entry> {
  const { Batch } = await bench.library();
  const batch = Batch.fromRows(rows);
  const arrow = batch.toArrow();
  const results = new Map<string, () => Row[]>();
  const way = <Out>(name: string, call: () => Out | Promise<Out>, toRows: (out: Out) => Row[]) => ({
    [name]: repeating(rows.length * batch.schema.length, async () => {
      const out = await call();
      results.set(name, () => toRows(out));
    }),
  });
  const out = async (given: typeof batch) => (await session.process(given)).out;
  const asIs = (given: Row[]) => given;
  return {
    peer: PLAIN,
    contenders: {
      ...way("rows", async () => (await out(Batch.fromRows(rows))).toRows(), asIs),
      ...way(
        "columns",
        () => out(batch),
        (given) => given.toRows(),
      ),
      ...way(
        "Arrow",
        async () => (await out(Batch.fromArrow(arrow))).toArrow(),
        (ipc) => Batch.fromArrow(ipc).toRows(),
      ),
      ...way(PLAIN, () => plain(rows), asIs),
    },
    check() {
      const [first, ...others] = [...results.values()].map((toRows) => {
        const all = toRows();
        return [all.length, all.slice(-COMPARED_ROWS)];
      });
      for (const other of others) assert.deepEqual(other, first);
    },
  };
}
