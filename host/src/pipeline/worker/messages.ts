// What the main thread asks of a stage on a worker, and what it gets back.

import { packBatch, unpackBatch } from "../../batch/codec.ts";
import type { OperatorChoice } from "../../step-api/operator.ts";
import { type Block, isBatch, type Payload } from "../../step-api/payload.ts";
import { type BufferPool, isPooled } from "../../support/buffer-pool.ts";
import type { NodeFacts, Tally } from "./node-emitter.ts";

export interface StageSpec {
  /** The first takes the stage's input, and each comes before those that it feeds. */
  nodes: (NodeFacts & {
    choice: OperatorChoice;
    /** For each port, the nodes of this stage that it feeds, and how its payloads go to any outside. */
    routes: Record<string, { inside: { node: number; input: string }[]; leaves?: "pooled" | "given" }>;
  })[];
  run: string;
  batchRows: number;
  retries: number;
  /** Set to 1 when the run has failed or been cancelled. */
  halt: Int32Array;
  /** Set when an operator takes turns. */
  turnstile?: Int32Array;
}

/** A batch crosses threads packed in one buffer. */
export type Packed = Uint8Array | Block;

export type StageCall =
  | { type: "open"; spec: StageSpec }
  | { type: "gather"; node: number; input: string; batch: Uint8Array }
  | { type: "gathered"; node: number; input: string; rows: number }
  | { type: "work"; input: string; payload: Packed; order: number; first: number; ticket: number }
  | { type: "start" }
  | { type: "finish"; node: number }
  | { type: "drain" | "snapshot"; node: number }
  | { type: "merge" | "restore"; node: number; bytes: Uint8Array }
  | { type: "close" };

export type StageRequest = StageCall & { stage: number };

export interface StageOutput {
  exits: { node: number; port: string; payload: Packed }[];
  tallies: Tally[];
  /** From `finish`: whether to call it again, or the milliseconds to wait before that. */
  more?: boolean | number;
}

export function pack(payload: Payload, transfer: ArrayBuffer[], bufferPool?: BufferPool): Packed {
  if (isBatch(payload)) return owned(packBatch(payload, bufferPool && ((size) => bufferPool.acquire(size))), transfer);
  return { ...payload, bytes: owned(payload.bytes, transfer) };
}

export function unpack(packed: Packed): Payload {
  return packed instanceof Uint8Array ? unpackBatch(packed) : packed;
}

/** Gives the bytes away. A view of part of a buffer is copied first: the rest may be another plugin's. */
function owned(bytes: Uint8Array, transfer: ArrayBuffer[]): Uint8Array {
  if (isPooled(bytes) || bytes.buffer.byteLength === 0) return bytes;
  const whole = bytes.byteLength === bytes.buffer.byteLength && !Buffer.isBuffer(bytes) ? bytes : new Uint8Array(bytes);
  transfer.push(whole.buffer as ArrayBuffer);
  return whole;
}
