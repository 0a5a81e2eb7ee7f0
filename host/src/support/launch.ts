import type { Script as CompiledScript } from "node:vm";

// Importing these would load every part of them, which start-up has no time for.
const { existsSync, readFileSync, renameSync, writeFileSync } = process.getBuiltinModule("node:fs");
const { createRequire } = process.getBuiltinModule("node:module");
const { Script } = process.getBuiltinModule("node:vm");

/**
 * Runs a CommonJS bundle with the bytecode that the build recorded for it, since compiling it afresh would take
 * longer than a small run. Another version of V8 finds no record, and compiles as usual.
 */
export function launch(bundle: URL): void {
  const record = new URL(`${bundle}.${process.versions.v8}.bytecode`);
  const cachedData = existsSync(record) ? readFileSync(record) : undefined;
  const script = new Script(readFileSync(bundle, "utf8"), { filename: bundle.href, cachedData });
  if (process.env.SLUICEWAY_RECORD_BYTECODE) keepRecording(script, record);
  script.runInThisContext()(createRequire(bundle), (name: string) => import(name), bundle.href);
}

/** V8 compiles a function when it first runs, so the record is made late. A worker is ended without notice. */
function keepRecording(script: CompiledScript, record: URL): void {
  const { parentPort, threadId } = process.getBuiltinModule("node:worker_threads");
  const draft = new URL(`draft-${threadId}`, record);
  const save = () => {
    writeFileSync(draft, script.createCachedData());
    renameSync(draft, record);
  };
  process.on("exit", save);
  parentPort?.on("message", save);
}
