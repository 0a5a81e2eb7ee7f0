import { isOperatorPart } from "../../step-api/configured.ts";
import type { OperatorPart } from "../../step-api/operator.ts";
import type { Node } from "./nodes.ts";

export type OperatorNode = Node & { part: OperatorPart };

/**
 * Groups a track's nodes into what runs together: an actor alone, or a stage of operators. A worker takes a
 * payload through a whole stage while it is in the processor's cache, and nothing is copied between threads.
 */
export function fuse(nodes: readonly Node[], apart = false): Node[][] {
  const groups: Node[][] = [];
  const groupOf = new Map<Node, Node[]>();
  for (const node of nodes) {
    let group = groupOf.get(node);
    if (group) group.push(node);
    else {
      group = [node];
      groups.push(group);
    }
    for (const { node: next } of Object.values(node.routes).flat()) {
      if (!apart && joins(node, next)) groupOf.set(next, group);
    }
  }
  return groups;
}

export function isOperatorNode(node: Node): node is OperatorNode {
  return isOperatorPart(node.part);
}

function joins(parent: Node, child: Node): boolean {
  if (!isOperatorNode(parent) || !isOperatorNode(child)) return false;
  const [before, after] = [parent.part, child.part];
  // Row numbers need the counts of all earlier batches, which only the main thread has.
  const alone =
    after.mode === "serial" || after.waits || after.rowNumbers || Object.keys(child.planned.inputs).length > 1;
  return before.mode === "stateless" && !before.waits && !alone;
}
