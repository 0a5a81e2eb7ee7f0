// Starts a worker. The command's launcher does that before it loads anything else, so this file imports little.
import { MessageChannel, type MessagePort, Worker } from "node:worker_threads";
import type { Wiring } from "./messages.ts";

// Batches live outside the heap. A small young generation collects their wrappers, and so frees them, sooner.
export const HEAP = { maxYoungGenerationSizeMb: 3, maxOldGenerationSizeMb: 2048 };
export const DEADLINE_BYTES = 2072;

/** A worker, with the main thread's end of its wiring. */
export interface Spawned extends Wiring {
  worker: Worker;
  answers: MessagePort;
}

/** By entry. The launcher and the program are bundled apart, so a variable would not be shared. */
const shelf = globalThis as unknown as Record<symbol, Map<string, Spawned>>;
const AHEAD = Symbol.for("sluiceway.workers");

/** Starts the worker that the next `spawn` of this entry will give. */
export function spawnAhead(entry: string): void {
  shelf[AHEAD] = new Map([[entry, spawn(entry)]]);
}

export function spawn(entry: string): Spawned {
  const ahead = shelf[AHEAD]?.get(entry);
  if (ahead && shelf[AHEAD].delete(entry)) return ahead;
  const { port1, port2 } = new MessageChannel();
  const shared = {
    sharedDeadline: new SharedArrayBuffer(DEADLINE_BYTES),
    answered: new Int32Array(new SharedArrayBuffer(4)),
  };
  const workerData: Wiring = { ...shared, answers: port2 };
  // The program's own flags, such as a loader or --input-type, are not meant for this entry.
  const options = { workerData, transferList: [port2], resourceLimits: HEAP, execArgv: [] };
  // It prints nothing, and connecting it to the standard streams would set those up first.
  const worker = new Worker(entry, { ...options, stdout: true, stderr: true });
  worker.unref();
  return { ...shared, worker, answers: port1 };
}
