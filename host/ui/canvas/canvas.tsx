import {
  Background,
  type Connection,
  type NodeChangeset,
  Panel,
  ReactFlow,
  ReactFlowProvider,
  useReactFlow,
  useViewportStore,
  type XYPosition,
} from "@xyflow/react";
import { Maximize, Minus, Network, Plus } from "lucide-react";
import { useEffect, useMemo, useState } from "react";
import { IconButton } from "../parts/icon-button.tsx";
import { useOutline } from "../state/queries.ts";
import { join, part, removeStep, useSteps } from "../state/steps.ts";
import { select, useStore } from "../state/store.ts";
import { layOut, NODE_WIDTH } from "./layout.ts";
import { edgesOf, LinkEdge, type LinkEdgeType } from "./link-edge.tsx";
import { StepNode, type StepNodeType } from "./step-node.tsx";

const NODE_TYPES = { step: StepNode };
const EDGE_TYPES = { link: LinkEdge };
const FIT = { padding: "24px", maxZoom: 1 } as const;

export function Canvas() {
  return (
    <section className="canvas" aria-label="Canvas">
      <ReactFlowProvider>
        <Graph />
      </ReactFlowProvider>
    </section>
  );
}

function Graph() {
  const steps = useSteps();
  const problems = useOutline().data?.problems;
  const selected = useStore((state) => state.selected);
  const boxes = useMemo(() => layOut(steps), [steps]);
  /** Where the person has dragged steps to. The file holds no positions, so these last as long as the page. */
  const [moved, setMoved] = useState(new Map<string, XYPosition>());
  const [selectedEdge, selectEdge] = useState<string>();
  const { fitView, zoomIn, zoomOut } = useReactFlow();

  const size = useViewportStore(({ width, height }) => `${width} ${height}`);
  const arrangement = moved.size === 0 && `${size} ${boxes.map(({ x, y }) => [x, y])}`;
  useEffect(() => {
    if (arrangement) void fitView(FIT);
  }, [arrangement, fitView]);

  const nodes = useMemo(
    () =>
      boxes.map((box): StepNodeType => {
        const { id, use } = box.step;
        const dimensions = { width: NODE_WIDTH, height: box.height };
        return {
          id,
          type: "step",
          ...dimensions,
          measured: dimensions,
          position: moved.get(id) ?? { x: box.x, y: box.y },
          selected: id === selected && selectedEdge === undefined,
          ariaLabel: `Step ${id}, ${use}`,
          data: { box, problems: problems?.filter(({ step }) => step === id) ?? [] },
        };
      }),
    [boxes, moved, selected, selectedEdge, problems],
  );
  const edges = useMemo(() => edgesOf(boxes, selectedEdge, moved), [boxes, selectedEdge, moved]);

  const onNodesChange = (changes: NodeChangeset<StepNodeType>): void => {
    for (const change of changes) {
      if (change.type === "select" && change.selected) {
        selectEdge(undefined);
        select(change.id);
      } else if (change.type === "position" && change.position)
        setMoved(new Map(moved).set(change.id, change.position));
    }
  };

  return (
    <ReactFlow<StepNodeType, LinkEdgeType>
      nodes={nodes}
      edges={edges}
      nodeTypes={NODE_TYPES}
      edgeTypes={EDGE_TYPES}
      minZoom={0.2}
      maxZoom={1.5}
      deleteKeyCode={null}
      multiSelectionKeyCode={null}
      selectionKeyCode={null}
      panActivationKeyCode={null}
      attributionPosition="bottom-left"
      onNodesChange={onNodesChange}
      onEdgesChange={(changes) => {
        for (const change of changes)
          if (change.type === "select")
            selectEdge((old) => (change.selected ? change.id : old === change.id ? undefined : old));
      }}
      onPaneClick={() => select(undefined)}
      isValidConnection={({ source, target }) => source !== target}
      onConnect={({ source, sourceHandle, target, targetHandle }: Connection) =>
        join(target, { input: targetHandle ?? "", step: source, port: sourceHandle ?? "" })
      }
      onKeyDown={({ key }) => {
        if (key !== "Delete" && key !== "Backspace") return;
        const edge = edges.find(({ id }) => id === selectedEdge);
        if (edge?.data) void part(edge.target, edge.data.link);
        else if (selected && !selectedEdge) void removeStep(selected);
      }}
    >
      <Background gap={16} size={1} />
      <Panel position="bottom-right" className="canvas-tools">
        <IconButton icon={Minus} label="Zoom out" onClick={() => zoomOut()} />
        <IconButton icon={Plus} label="Zoom in" onClick={() => zoomIn()} />
        <IconButton icon={Maximize} label="Fit to view" onClick={() => fitView(FIT)} />
        <IconButton
          icon={Network}
          label="Lay out automatically"
          disabled={moved.size === 0}
          onClick={() => setMoved(new Map())}
        />
      </Panel>
    </ReactFlow>
  );
}
