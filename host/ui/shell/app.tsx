import { FileWarning } from "lucide-react";
import { useEffect, useState } from "react";
import { Canvas } from "../canvas/canvas.tsx";
import { Inspector } from "../inspector/inspector.tsx";
import { Palette } from "../palette/palette.tsx";
import { Dock } from "../panels/dock.tsx";
import { Blank } from "../parts/blank.tsx";
import { useListing } from "../state/queries.ts";
import { address, problemsOf } from "../state/server.ts";
import { useSteps } from "../state/steps.ts";
import { open, useStore } from "../state/store.ts";
import { Banners } from "./banners.tsx";
import { useDiskWatch, useFileDrop, useShortcuts } from "./effects.ts";
import { Locked } from "./locked.tsx";
import { TopBar } from "./top-bar.tsx";
import { Welcome } from "./welcome.tsx";

export function App() {
  const { data, error } = useListing();
  const file = useStore((state) => state.file);
  const [usual, setUsual] = useState<string>();
  if (data && !usual)
    setUsual(data.pipelines.includes("pipeline.yaml") ? "pipeline.yaml" : (data.pipelines[0] ?? "pipeline.yaml"));
  useEffect(() => {
    if (usual) void open(address.get("file") ?? usual);
  }, [usual]);
  const notice = useStore((state) => state.notice);

  if (file) return <Workbench key={file} />;
  if (error) return <Locked problem={problemsOf(error)[0]} />;
  return notice ? <Locked problem={{ code: "cannot-open", category: "usage", message: notice }} /> : null;
}

function Workbench() {
  const answering = useDiskWatch();
  const dropping = useFileDrop();
  useShortcuts();
  const readable = useStore(({ now }) => now.content !== undefined);
  const empty = useSteps().length === 0 && readable;
  return (
    <div className="workbench" data-dropping={dropping || undefined}>
      <TopBar />
      <Palette />
      <main>
        <Banners answering={answering} />
        {empty ? (
          <Welcome />
        ) : readable ? (
          <Canvas />
        ) : (
          <Blank icon={FileWarning}>
            This is not valid YAML, so its steps cannot be drawn. Mend it in the YAML tab.
          </Blank>
        )}
        <Dock collapsed={empty} />
      </main>
      <Inspector />
    </div>
  );
}
