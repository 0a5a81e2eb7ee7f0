import { FileDiff, TriangleAlert, Unplug, X } from "lucide-react";
import { IconButton } from "../parts/icon-button.tsx";
import { Plain, Prose } from "../parts/text.tsx";
import { resolveConflict } from "../state/disk.ts";
import { useStore } from "../state/store.ts";

export function Banners({ answering }: { answering: boolean }) {
  const file = useStore((state) => state.file);
  const conflict = useStore((state) => state.conflict);
  const notice = useStore((state) => state.notice);
  return (
    <div className="banners" role="alert">
      {!answering && (
        <div className="banner">
          <Unplug aria-hidden />
          <p>
            The server does not answer, or cannot read <Plain>{file}</Plain>. Your edits are still in the YAML tab.
          </p>
        </div>
      )}
      {conflict && (
        <div className="banner">
          <FileDiff aria-hidden />
          <p>
            <strong>
              <Plain>{file}</Plain>
            </strong>{" "}
            has changed on disk, and you have unsaved edits.
          </p>
          <button type="button" className="button" onClick={() => resolveConflict("disk")}>
            Load the file
          </button>
          <button type="button" className="button" onClick={() => resolveConflict("mine")}>
            Overwrite it with mine
          </button>
        </div>
      )}
      {notice && !conflict && (
        <div className="banner">
          <TriangleAlert aria-hidden />
          <p>
            <Prose>{notice}</Prose>
          </p>
          <IconButton icon={X} label="Dismiss" onClick={() => useStore.setState({ notice: undefined })} />
        </div>
      )}
    </div>
  );
}
