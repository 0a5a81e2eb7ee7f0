import { useHeld } from "../controls/use-held.ts";
import { commit, edited, inTurn, useStore } from "../state/store.ts";
import { textOf } from "../state/written.ts";

/** The pipeline's text, which can be edited like any field. */
export function Source() {
  const text = useStore(({ now }) => now.text);
  const { value, change, flush } = useHeld(
    text,
    (next) => inTurn(async () => commit(await edited([], withLineEnds(textOf(next), text)), "source")),
    { clean: (each) => withLineEnds(textOf(each), "") },
  );
  return (
    <textarea
      className="yaml"
      aria-label="Pipeline YAML"
      spellCheck={false}
      wrap="off"
      value={textOf(value)}
      onChange={({ target }) => change(target.value, true)}
      onBlur={flush}
    />
  );
}

/** A browser's text area knows only line feeds. */
function withLineEnds(text: string, like: string): string {
  return text.replace(/\r?\n/g, like.includes("\r\n") ? "\r\n" : "\n");
}
