import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { Script } from "node:vm";
import { parentPort, threadId } from "node:worker_threads";

/** Where the bytecode of a script is kept. Another version of V8 finds none, and compiles as usual. */
export function bytecodePath(script: string): string {
  return `${script}.${process.versions.v8}.bytecode`;
}

/** Runs a script from its recorded bytecode, since compiling it afresh would take longer than a small run. */
export function runRecorded<Result>(filename: string, source = readFileSync(filename, "utf8")): Result {
  const record = bytecodePath(filename);
  const script = new Script(source, { filename, cachedData: existsSync(record) ? readFileSync(record) : undefined });
  if (process.env.SLUICEWAY_RECORD_BYTECODE) keepRecording(script, record);
  return script.runInThisContext();
}

/** Runs a program that the build has bundled. */
export function launch(bundle: string): void {
  const run = runRecorded<(...given: unknown[]) => void>(bundle);
  run(createRequire(bundle), (name: string) => import(name), pathToFileURL(bundle).href);
}

/** V8 compiles a function when it first runs, so the record is made late. A worker is ended without notice. */
function keepRecording(script: Script, record: string): void {
  const draft = `${record}.${threadId}`;
  const save = () => {
    writeFileSync(draft, script.createCachedData());
    renameSync(draft, record);
  };
  process.on("exit", save);
  parentPort?.on("message", save);
}
