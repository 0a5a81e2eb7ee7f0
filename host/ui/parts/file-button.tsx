import { Upload } from "lucide-react";
import { useRef } from "react";
import { IconButton } from "./icon-button.tsx";

/** Opens the system's file dialog. Unless it is `prominent`, it shows only its icon. */
export function FileButton({ onFile, prominent }: { onFile(file: File): void; prominent?: boolean }) {
  const input = useRef<HTMLInputElement>(null);
  const choose = (): void => input.current?.click();
  return (
    <>
      {prominent ? (
        <button type="button" className="button primary" onClick={choose}>
          <Upload aria-hidden /> Choose a file
        </button>
      ) : (
        <IconButton icon={Upload} label="Copy a file into the folder" onClick={choose} />
      )}
      <input
        ref={input}
        type="file"
        hidden
        onChange={({ target }) => {
          for (const file of target.files ?? []) onFile(file);
          target.value = "";
        }}
      />
    </>
  );
}
