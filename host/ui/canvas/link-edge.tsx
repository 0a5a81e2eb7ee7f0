import { BaseEdge, type Edge, type EdgeProps } from "@xyflow/react";
import { AFTER, type Link } from "../state/wiring.ts";
import { type Box, NODE_WIDTH, type Point } from "./layout.ts";

export type LinkEdgeType = Edge<{ link: Link; lanes: Point[] }, "link">;

/** Curves from port to port, and runs straight where it passes other steps. */
export function LinkEdge({ sourceX, sourceY, targetX, targetY, data }: EdgeProps<LinkEdgeType>) {
  let at = { x: sourceX, y: sourceY };
  const curveTo = ({ x, y }: Point, straight: number): string => {
    const pull = Math.max(16, Math.abs(x - at.x) / 2);
    const piece = `C${at.x + pull} ${at.y} ${x - pull} ${y} ${x} ${y}h${straight}`;
    at = { x: x + straight, y };
    return piece;
  };
  const passing = data?.lanes.map(({ x, y }) => curveTo({ x: x - NODE_WIDTH / 2, y }, NODE_WIDTH)) ?? [];
  return <BaseEdge path={`M${sourceX} ${sourceY}${passing.join("")}${curveTo({ x: targetX, y: targetY }, 0)}`} />;
}

/** The layout's lanes hold only for steps that have not been `moved`. */
export function edgesOf(boxes: Box[], selected: string | undefined, moved: ReadonlyMap<string, Point>): LinkEdgeType[] {
  return boxes.flatMap(({ step, lanes, inputs }) =>
    step.links.map((link) => {
      const id = `${link.step}.${link.port} to ${step.id}.${link.input}`;
      const ordering = link.input === AFTER || inputs.some(({ name, process }) => name === link.input && process);
      return {
        id,
        type: "link",
        ariaLabel: id,
        source: link.step,
        sourceHandle: link.port,
        target: step.id,
        targetHandle: link.input,
        className: ordering ? "ordering" : link.port === "errors" ? "errors" : undefined,
        selected: id === selected,
        data: { link, lanes: moved.has(step.id) || moved.has(link.step) ? [] : (lanes.get(link.step) ?? []) },
      };
    }),
  );
}
