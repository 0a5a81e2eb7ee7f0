// What a function's work costs, and where it must be charged. A unit of fuel is one instruction on the longest
// path through a function or one turn of a loop, so each needs a single charge, at its head.
import { OP, readInstruction, skipType } from "./instructions.ts";
import { Reader } from "./reader.ts";

/** A function that costs no more, and does nothing but call others like it, is paid for by its callers. */
const MOST_PREPAID = 200;
/** It calls into the engine, even when it fails. */
const MEMORY_GROW = 50;

/** The body of a function or a loop, less the loops within it. */
export interface Region {
  cost: number;
  /** While it is read: the longest path from its head to here. */
  path: number;
}

/** An instruction that the counter must be told about, from `start` to `end` in the function's body. */
export type Site = { start: number; end: number } & (
  | { kind: "loop"; region: Region }
  | { kind: "call" | "exit" | "bulk memory" | "bulk table" }
);

export interface Costs {
  /** Those that it declares, and where its instructions start. */
  locals: number;
  start: number;
  entry: number;
  sites: Site[];
}

interface Label {
  region: Region;
  /** The longest paths to its start and, so far, to its end. */
  start: number;
  end: number;
  /** For a loop, the region around it. */
  outer?: Region;
}

export function isPrepaid({ entry, sites }: Costs): boolean {
  return entry <= MOST_PREPAID && sites.every(({ kind }) => kind === "exit");
}

/** `prepaid` has the costs of the prepaid functions by index, and `body` must be valid. */
export function readCosts(body: Uint8Array, prepaid: ReadonlyMap<number, number>): Costs {
  const reader = new Reader(body);
  let locals = 0;
  for (let groups = reader.number(); groups > 0; groups--) {
    locals += reader.number();
    skipType(reader);
  }
  // Each call clears the locals.
  const entry: Region = { cost: 1, path: 1 + (locals >> 2) };
  const costs: Costs = { locals, start: reader.position, entry: 0, sites: [] };
  const labels: Label[] = [{ region: entry, start: 0, end: 0 }];
  const targets: number[] = [];
  let region = entry;
  let start = 0;
  const spend = (cost: number): void => {
    region.path += cost;
    region.cost = Math.max(region.cost, region.path);
  };
  const mark = (kind: Exclude<Site["kind"], "loop">): void => {
    costs.sites.push({ kind, start, end: reader.position });
  };

  while (labels.length > 0) {
    start = reader.position;
    const op = readInstruction(reader, targets);
    spend(1);
    switch (op) {
      case OP.block:
      case OP.if:
        labels.push({ region, start: region.path, end: region.path });
        break;
      case OP.loop: {
        const outer = region;
        region = { cost: 1, path: 0 };
        labels.push({ region, start: 0, end: 0, outer });
        costs.sites.push({ kind: "loop", region, start, end: reader.position });
        break;
      }
      case OP.else: {
        const label = labels[labels.length - 1];
        label.end = Math.max(label.end, region.path);
        region.path = label.start;
        break;
      }
      case OP.end: {
        const { outer, end } = labels.pop() as Label;
        if (outer) region = outer;
        else region.path = Math.max(region.path, end);
        if (labels.length === 0) mark("exit");
        break;
      }
      case OP.br:
      case OP.brIf:
      case OP.brTable:
        for (const depth of targets) {
          const label = labels[labels.length - 1 - depth];
          label.end = Math.max(label.end, label.region.path);
        }
        if (targets.includes(labels.length - 1)) mark("exit");
        if (op !== OP.brIf) region.path = 0;
        break;
      case OP.call:
      case OP.callIndirect: {
        const known = op === OP.call ? prepaid.get(targets[0]) : undefined;
        spend(known ?? 0);
        if (known === undefined) mark("call");
        break;
      }
      case OP.returnCall:
      case OP.returnCallIndirect:
        spend((op === OP.returnCall ? prepaid.get(targets[0]) : undefined) ?? 0);
        mark("call");
        region.path = 0;
        break;
      case OP.return:
      case OP.unreachable:
        mark("exit");
        region.path = 0;
        break;
      case OP.memoryGrow:
        spend(MEMORY_GROW);
        break;
      case OP.bulkMemory:
      case OP.bulkTable:
        mark(op === OP.bulkMemory ? "bulk memory" : "bulk table");
    }
  }
  costs.entry = entry.cost;
  return costs;
}
