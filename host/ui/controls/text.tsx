import { type ChangeEvent, useId, useState } from "react";
import { printable } from "../../src/support/errors.ts";
import { FileButton } from "../parts/file-button.tsx";
import { useListing } from "../state/queries.ts";
import { keepFile } from "../state/steps.ts";
import { textOf } from "../state/written.ts";
import type { ControlProps } from "./props.ts";

/** Text, a character or a number. A number stays the text that was typed, so no digit is lost. */
export function TextControl({ type, label, value, fallback, hints, onChange }: ControlProps) {
  const list = useId();
  const text = textOf(value);
  const shared = {
    "aria-label": label,
    value: text,
    placeholder: printable(textOf(fallback)),
    spellCheck: false,
    onChange: ({ target }: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>) => onChange(target.value, true),
  };
  if ((type.kind === "text" && type.long) || text.includes("\n")) return <textarea rows={3} {...shared} />;
  const inputMode = type.kind === "number" ? (type.whole ? "numeric" : "decimal") : undefined;
  return (
    <>
      <input {...shared} className={type.kind} inputMode={inputMode} autoComplete="off" list={hints.values && list} />
      <Suggestions id={list} values={hints.values} />
    </>
  );
}

export function FileControl(props: ControlProps) {
  const values = useListing().data?.files;
  const choose = async (file: File): Promise<void> => {
    const name = await keepFile(file);
    if (name) props.onChange(name);
  };
  return (
    <div className="row">
      <TextControl {...props} hints={{ values }} />
      <FileButton onFile={choose} />
    </div>
  );
}

interface NameProps {
  label: string;
  value: string;
  placeholder?: string;
  suggestions?: string[];
  onChange(name: string): void;
}

/** A name counts only once it is whole: on Enter, or when the field is left. */
export function NameInput({ label, value, placeholder, suggestions, onChange }: NameProps) {
  const list = useId();
  const [typed, setTyped] = useState<string>();
  const finish = (): void => {
    if (typed !== undefined && typed !== value && typed !== "") onChange(typed);
    setTyped(undefined);
  };
  return (
    <>
      <input
        aria-label={label}
        value={typed ?? value}
        placeholder={placeholder}
        list={suggestions && list}
        autoComplete="off"
        spellCheck={false}
        onChange={({ target }) => setTyped(target.value)}
        onBlur={finish}
        onKeyDown={({ key }) => (key === "Enter" ? finish() : key === "Escape" && setTyped(undefined))}
      />
      <Suggestions id={list} values={suggestions} />
    </>
  );
}

function Suggestions({ id, values }: { id: string; values?: string[] }) {
  return (
    values && (
      <datalist id={id}>
        {[...new Set(values)].map((value) => (
          <option key={value} value={value} />
        ))}
      </datalist>
    )
  );
}
