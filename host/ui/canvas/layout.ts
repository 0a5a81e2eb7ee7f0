// Where each step and port is drawn.
import dagre from "@dagrejs/dagre";
import type { Port } from "../../src/contract/documents.ts";
import { AFTER, type Step } from "../state/wiring.ts";

export const NODE_WIDTH = 148;
const [HEAD_HEIGHT, PORT_HEIGHT, FOOT_HEIGHT] = [44, 18, 6];
const ORDERING = new Set([AFTER, "done", "failed"]);

export interface Point {
  x: number;
  y: number;
}

export interface Box {
  step: Step;
  /** The first of each is drawn on the head, and the rest in rows below it. */
  inputs: Port[];
  outputs: Port[];
  height: number;
  x: number;
  y: number;
  /** By the step that it comes from: where a long edge to this step passes between other steps. */
  lanes: Map<string, Point[]>;
}

/** Left to right. The host's ordering ports are drawn only where they are joined. */
export function layOut(steps: Step[]): Box[] {
  const links = steps.flatMap(({ id, links }) => links.map((link) => ({ ...link, to: id })));
  const graph = new dagre.graphlib.Graph().setGraph({
    rankdir: "LR",
    ranksep: 36,
    nodesep: 20,
    edgesep: 24,
    align: "UL",
  });
  const boxes = steps.map((step) => {
    const inputs = withJoined(
      step.view?.inputs ?? [],
      step.links.map(({ input }) => input),
    );
    const joined = links.filter((link) => link.step === step.id).map(({ port }) => port);
    const outputs = withJoined(step.view?.outputs.filter(({ name }) => !ORDERING.has(name)) ?? [], joined);
    const rows = Math.max(belowHead(inputs).length, belowHead(outputs).length);
    const height = HEAD_HEIGHT + (rows > 0 ? rows * PORT_HEIGHT + FOOT_HEIGHT : 0);
    graph.setNode(step.id, { width: NODE_WIDTH, height });
    return { step, inputs, outputs, height };
  });
  // Edges leave in the order of their ports, so that rejected rows go below the main line.
  for (const { step, outputs } of boxes) {
    for (const { name } of outputs) {
      const leaving = links.filter((link) => link.step === step.id && link.port === name);
      for (const { to } of leaving) graph.setEdge(step.id, to, {});
    }
  }
  dagre.layout(graph, { disableOptimalOrderHeuristic: true });
  const centres = new Set(boxes.map(({ step }) => graph.node(step.id).x));
  const lanes = (from: string, to: string): Point[] =>
    (graph.edge(from, to)?.points ?? []).slice(1, -1).filter(({ x }: Point) => centres.has(x));
  const tallest = Map.groupBy(boxes, ({ step }) => graph.node(step.id).y);
  return boxes.map((box) => {
    const { x, y } = graph.node(box.step.id);
    // Steps in one line share their top, so that the edges between their heads are straight.
    const height = Math.max(...(tallest.get(y) ?? []).map((other) => other.height));
    const passing = box.step.links.map(({ step }) => [step, lanes(step, box.step.id)] as const);
    return { ...box, x: x - NODE_WIDTH / 2, y: y - height / 2, lanes: new Map(passing) };
  });
}

export function onHead(ports: Port[]): Port | undefined {
  return ports.slice(0, 1).find(({ name, process }) => !process && name !== "errors");
}

export function belowHead(ports: Port[]): Port[] {
  return ports.slice(onHead(ports) ? 1 : 0);
}

function withJoined(ports: Port[], joined: string[]): Port[] {
  const more = [...new Set(joined)].filter((name) => !ports.some((port) => port.name === name));
  return [...ports, ...more.map((name) => ({ name, process: ORDERING.has(name) }))];
}
