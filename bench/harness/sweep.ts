// A sweep times one interface at three sizes, on many shapes or steps, and is reported as a table of ratios.
import type { Bench, Contest } from "./case.ts";

const ROUNDS = 3;
/** A short call is repeated until a round has about this many cells, but no more often than `MOST_CALLS`. */
const CELLS_A_ROUND = 300_000;
const MOST_CALLS = 1000;

/** The contenders other than `peer` are ours. */
export interface Entry extends Pick<Contest, "contenders" | "prepare" | "check"> {
  peer: string;
}

export async function sweep(
  bench: Bench,
  { name, large }: { name: string; large: number },
  enter: (rows: number) => Entry | Promise<Entry>,
): Promise<void> {
  for (const [size, rows] of Object.entries({ "1 row": 1, "1,000": 1000, large: bench.scaled(large) })) {
    const { peer, ...contest } = await enter(rows);
    const targets = Object.keys(contest.contenders).flatMap((of) => (of === peer ? [] : { of, over: peer }));
    await bench.compare({ ...contest, name, size, targets, rounds: Math.min(ROUNDS, bench.rounds) });
  }
}

/** A contender that makes a call often enough to be timed, and gives the seconds of one. */
export function repeating(cells: number, call: () => unknown): () => Promise<{ seconds: number }> {
  const calls = Math.min(MOST_CALLS, Math.ceil(CELLS_A_ROUND / cells));
  return async () => {
    const start = performance.now();
    for (let done = 0; done < calls; done++) await call();
    return { seconds: (performance.now() - start) / 1000 / calls };
  };
}
