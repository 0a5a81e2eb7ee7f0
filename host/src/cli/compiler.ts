const [USUAL_BUDGET, RAISED_BUDGET] = [67_584, 600_000];
/** By then a worker has started and loaded its plugins. */
const STARTED_MS = 60;

/**
 * Node 20 has no middle tier of compiler, and spends more on optimising the code that runs once a chunk than that
 * code ever takes. With a higher threshold, only the loops over rows are optimised soon. The library leaves V8
 * alone, as the process is not its own.
 */
export function calmCompiler(): void {
  // Recorded bytecode, Node's own too, is good only under the flags that it was made with.
  if (!process.versions.node.startsWith("20.") || process.env.SLUICEWAY_RECORD_BYTECODE) return;
  let budget = USUAL_BUDGET;
  const setBudget = (wanted: number): void => {
    if (wanted !== budget) process.getBuiltinModule("node:v8").setFlagsFromString(`--interrupt-budget=${wanted}`);
    budget = wanted;
  };
  const raising = setTimeout(() => setBudget(RAISED_BUDGET), STARTED_MS).unref();
  process.on("worker", () => {
    setBudget(USUAL_BUDGET);
    raising.refresh();
  });
}
