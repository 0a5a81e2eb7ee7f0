import type { BatchData } from "../../batch/types.ts";
import type { Payload } from "../../step-api/payload.ts";
import type { Node } from "../graph/nodes.ts";

/** What a checkpoint holds for each node, by its key. */
export type Snapshots = Record<string, unknown>;

/** An actor or a stage at work. A track calls its runners in the order of its nodes. */
export interface Runner {
  readonly nodes: readonly Node[];
  open(saved: Snapshots | undefined): Promise<void>;
  gather(node: Node, input: string, batches: AsyncIterable<BatchData>): Promise<void>;
  start(): Promise<void>;
  /** Resolves when there is room for the next payload. */
  push(input: string, payload: Payload): Promise<void>;
  /** Resolves when all that was pushed has been passed on. */
  settle(): Promise<void>;
  finish(safePoint: () => Promise<void>): Promise<void>;
  snapshot(checkpoint: number): Promise<Snapshots>;
  checkpointed(checkpoint: number): Promise<void>;
  commit(): Promise<void>;
  close(): Promise<void>;
}

/** Passes a node's payload to the runners that it feeds. */
export type Forward = (node: Node, port: string, payload: Payload) => Promise<void>;
