import { FilePlus, Play, Redo2, Square, Undo2 } from "lucide-react";
import { IconButton } from "../parts/icon-button.tsx";
import { Plain } from "../parts/text.tsx";
import { save } from "../state/disk.ts";
import { useListing } from "../state/queries.ts";
import { startRun, stopRun, useRun } from "../state/run.ts";
import { isUnsaved, open, redo, undo, useStore } from "../state/store.ts";

export function TopBar() {
  const listing = useListing().data;
  const file = useStore((state) => state.file);
  const unsaved = useStore(isUnsaved);
  const blank = useStore(({ now }) => now.text === "");
  const canUndo = useStore(({ past }) => past.length > 0);
  const canRedo = useStore(({ future }) => future.length > 0);
  const running = useRun(({ status }) => status === "running");

  const switchTo = (other: string | undefined): void => {
    if (other && (!unsaved || confirm(`Leave ${file} without saving?`))) void open(other);
  };
  const create = (): void =>
    switchTo(
      prompt("A name for the new pipeline")
        ?.trim()
        .replace(/^(.+?)(\.yaml)?$/, "$1.yaml"),
    );

  return (
    <header className="top-bar">
      <title>{`${unsaved ? "• " : ""}${file} · Sluiceway`}</title>
      <h1>
        <img src="icon.svg" alt="" width={20} height={20} /> Sluiceway
      </h1>
      <span className="muted">
        <Plain>{listing?.folder ?? ""}</Plain> /
      </span>
      <select
        aria-label="Pipeline file"
        value={file}
        disabled={running}
        onChange={({ target }) => switchTo(target.value)}
      >
        {[...new Set([...(listing?.pipelines ?? []), file])].map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
      <IconButton icon={FilePlus} label="New pipeline" disabled={running} onClick={create} />
      <output className="muted save-state">{unsaved ? "Unsaved changes" : blank ? "" : "Saved"}</output>
      <IconButton icon={Undo2} label="Undo" disabled={!canUndo} onClick={undo} />
      <IconButton icon={Redo2} label="Redo" disabled={!canRedo} onClick={redo} />
      <button type="button" className="button" disabled={!unsaved} onClick={save}>
        Save
      </button>
      <button
        type="button"
        className="button primary"
        disabled={blank && !running}
        onClick={running ? stopRun : startRun}
      >
        {running ? (
          <>
            <Square aria-hidden /> Stop
          </>
        ) : (
          <>
            <Play aria-hidden /> Run
          </>
        )}
      </button>
    </header>
  );
}
