// Runs scripts from recorded bytecode, since compiling them afresh would take longer than a small run.

import { mkdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { Script } from "node:vm";
import { parentPort } from "node:worker_threads";
import { crc32 } from "node:zlib";
import { cacheFolder } from "./cache-folder.ts";
import { replaceFileSync } from "./replace-file.ts";

const CHECKSUM_BYTES = 4;
/** By then a worker has run all that a small job needs. */
const MOST_RECORDED_MESSAGES = 128;
/** Set by the build, whose records ship beside their scripts. */
const BUILDING = Boolean(process.env.SLUICEWAY_RECORD_BYTECODE);

/** The record that is made together with a script. */
export function bytecodePath(script: string): string {
  return `${script}.${process.versions.v8}.bytecode`;
}

/** The record that is made on first use where that one will not do. V8 takes a record only under the same flags. */
function firstUsePath(script: string): string {
  const flags = crc32(`${process.arch} ${process.env.NODE_OPTIONS}`);
  return join(cacheFolder(), "bytecode", bytecodePath(`${script.replace(":", "")}.${flags}`));
}

/** V8 checks only the length of the source, and crashes on damaged bytecode, so a record has a checksum of both. */
export function recordOf(script: Script, source: Uint8Array | string): Buffer {
  const bytecode = script.createCachedData();
  const record = Buffer.concat([Buffer.alloc(CHECKSUM_BYTES), bytecode]);
  record.writeUInt32LE(crc32(bytecode, crc32(source)));
  return record;
}

function readRecord(path: string, source: Uint8Array): Buffer | undefined {
  try {
    const record = readFileSync(path);
    const bytecode = record.subarray(CHECKSUM_BYTES);
    return record.readUInt32LE() === crc32(bytecode, crc32(source)) ? bytecode : undefined;
  } catch {
    return undefined;
  }
}

/** Compiles a script. `record` is set when it had no good record, and saves what V8 has compiled by then. */
export function compileRecorded(filename: string, source: Buffer): { script: Script; record?: () => void } {
  const path = BUILDING ? bytecodePath(filename) : firstUsePath(filename);
  const cachedData = readRecord(path, source) ?? readRecord(bytecodePath(filename), source);
  const script = new Script(source.toString(), { filename, cachedData });
  if (cachedData && !script.cachedDataRejected && !BUILDING) return { script };
  const { cachedDataVersionTag } = process.getBuiltinModule("node:v8");
  const flags = cachedDataVersionTag();
  const record = (): void => {
    // Under flags that were changed meanwhile, the record would be of no use to a fresh process.
    if (cachedDataVersionTag() !== flags) return;
    try {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      replaceFileSync(path, recordOf(script, source));
    } catch (error) {
      // Without a record the next start is only slower.
      if (BUILDING) throw error;
    }
  };
  return { script, record };
}

/** Runs a program that the build has bundled. Only a `typical` use of it is worth recording. */
export function launch(bundle: string, typical = true): void {
  const { script, record } = compileRecorded(bundle, readFileSync(bundle));
  if (record && typical) recordLate(record);
  script.runInThisContext()(createRequire(bundle), (name: string) => import(name), pathToFileURL(bundle).href);
}

/** For scripts of which a process may load any number. Only the build waits until their functions have run. */
export function recordOnce(record: () => void): void {
  if (BUILDING) recordLate(record);
  else record();
}

/** V8 compiles a function when it first runs. A worker is ended without notice, so it records at doubling intervals. */
function recordLate(record: () => void): void {
  let messages = 0;
  process.on("exit", record);
  parentPort?.on("message", () => {
    messages++;
    if (BUILDING || (messages <= MOST_RECORDED_MESSAGES && Number.isInteger(Math.log2(messages)))) record();
  });
}
