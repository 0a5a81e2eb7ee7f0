import type { Type } from "../../batch/types.ts";
import { isOperatorPart, type Part } from "../../step-api/configured.ts";
import { hiddenKeys } from "../plan/hidden-folders.ts";
import { type OnError, type PlannedStep, withUpstream } from "../plan/planned.ts";
import { ERRORS } from "../plan/ports.ts";
import type { NodeFacts } from "../worker/node-emitter.ts";

/** One part of one step. */
export interface Node extends NodeFacts {
  /** The same in every run of a pipeline, so that checkpoints can name it. */
  key: string;
  planned: PlannedStep;
  part: Part;
  /** The nodes that get each port's payloads as they come. */
  routes: Record<string, Route[]>;
}

interface Route {
  node: Node;
  input: string;
}

type Live = Record<string, boolean[]>;

/** For each step, the columns of each read port that anything reads. Others are never parsed, copied or sent. */
export function liveColumns(steps: readonly PlannedStep[]): Map<PlannedStep, Live> {
  const live = new Map(steps.map((step): [PlannedStep, Live] => [step, {}]));
  for (const step of steps.toReversed()) {
    const wanted = Object.fromEntries(
      Object.entries(step.inputs).map(([input, link]) => {
        const ports = live.get(link.step) as Live;
        ports[link.port] ??= link.step.outputs[link.port].map(() => false);
        return [input, ports[link.port]];
      }),
    );
    for (const [input, indexes] of Object.entries(step.configured.needs ?? {})) {
      for (const index of indexes) wanted[input][index] = true;
    }
    for (const [port, columns] of Object.entries(live.get(step) as Live)) {
      step.outputs[port].forEach(({ carries }, at) => {
        const merged = step.configured.merges ? step.configured.outputs?.[port]?.[at].madeFrom : undefined;
        const passed = carries ? [carries] : (merged ?? []);
        if (columns[at]) for (const { input, index } of passed) wanted[input][index] = true;
      });
    }
  }
  return live;
}

/** A step's parts as a chain of nodes. */
export async function nodesOf(step: PlannedStep, live: Live, onError: OnError): Promise<Node[]> {
  const parts = (await step.configured.parts?.({ live, sensitive: step.sensitive, changes: step.changes })) ?? [];
  const nodes = parts.map(
    (part, index): Node => ({
      key: `${step.id}/${index}`,
      step: step.id,
      planned: step,
      part,
      first: index === 0,
      last: index === parts.length - 1,
      onError,
      rejects: live[ERRORS] && rejectLayout(step, live[ERRORS]),
      routes: {},
    }),
  );
  for (const [index, node] of nodes.slice(1).entries()) nodes[index].routes.out = [{ node, input: "in" }];
  return nodes;
}

/** The node whose payloads leave a step by a port. */
export function nodeAt(nodes: Node[], port: string): Node {
  return (port === ERRORS && nodes.find(({ part }) => isOperatorPart(part))) || nodes[nodes.length - 1];
}

function rejectLayout(step: PlannedStep, live: boolean[]): NodeFacts["rejects"] {
  const fields = step.outputs[ERRORS];
  const places = new Map(step.configured.rejects?.map(({ name }, index) => [name, index]));
  const columns = fields.slice(0, -1).map(({ type, carries, name }, at) => {
    const own = places.get(name) ?? at;
    return live[at] ? { type, input: carries?.input, index: carries?.index ?? own } : null;
  });
  return { columns, errorType: fields.at(-1)?.type as Type, hiddenKeys: hiddenKeys(withUpstream([step])) };
}
