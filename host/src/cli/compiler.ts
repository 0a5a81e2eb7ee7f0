/** By then the workers have started. Code that is loaded after a flag has changed cannot use recorded bytecode. */
const STARTED_MS = 60;

/**
 * Node 20 has no middle tier of compiler, and spends more on optimising the code that runs once a chunk than that
 * code ever takes. With nine times the usual threshold, only the loops over rows are optimised soon. The library
 * leaves V8 alone, as the process is not its own.
 */
export function calmCompiler(): void {
  if (!process.versions.node.startsWith("20.")) return;
  setTimeout(
    () => process.getBuiltinModule("node:v8").setFlagsFromString("--interrupt-budget=600000"),
    STARTED_MS,
  ).unref();
}
