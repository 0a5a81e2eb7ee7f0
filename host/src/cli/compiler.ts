const [USUAL_BUDGET, RAISED_BUDGET] = [67_584, 600_000];
/** Microseconds of processor time after a worker's start, by which it has loaded its plugins and a small run has ended. */
const STARTED = 200_000;
const POLL_MS = 25;

/**
 * Node 20 has no middle tier of compiler, and spends more on optimising the code that runs once a chunk or file than
 * that code ever takes. With a higher threshold, only the loops over rows are optimised soon. The library leaves V8
 * alone, as the process is not its own.
 *
 * Recorded bytecode, Node's own too, is good only under the flags that it was made with. So the threshold is the
 * usual one while a worker starts, and at exit, when the command's record is made.
 */
export function deferOptimisation(): void {
  if (!process.versions.node.startsWith("20.") || process.env.SLUICEWAY_RECORD_BYTECODE) return;
  let budget = USUAL_BUDGET;
  let since = process.cpuUsage();
  const setBudget = (wanted: number): void => {
    if (wanted !== budget) process.getBuiltinModule("node:v8").setFlagsFromString(`--interrupt-budget=${wanted}`);
    budget = wanted;
  };
  const raising = setTimeout(() => {
    if (process.cpuUsage(since).user < STARTED) raising.refresh();
    else setBudget(RAISED_BUDGET);
  }, POLL_MS).unref();
  process.prependListener("exit", () => setBudget(USUAL_BUDGET));
  process.on("worker", () => {
    setBudget(USUAL_BUDGET);
    since = process.cpuUsage();
    raising.refresh();
  });
}
