import { useEffect, useRef, useState } from "react";
import type { Written } from "../../src/server/workbench/api.ts";
import { pruned } from "../state/written.ts";

const TYPING_PAUSE = 150;

/**
 * A field's value runs ahead of the file's, and may have blank rows that the file never gets.
 * It follows the file again when that changes for another reason: an undo, a handler, the disk.
 * What is typed is sent after a pause, or when `patient` only on `flush`.
 */
export function useHeld(
  written: Written,
  send: (value: Written) => Promise<void>,
  { clean = pruned, patient = false } = {},
) {
  const [held, setHeld] = useState(written);
  const [unanswered, setUnanswered] = useState(0);
  const waiting = useRef<{ timer?: number; send(): Promise<void> }>(undefined);

  const same = (a: Written, b: Written): boolean => JSON.stringify(clean(a)) === JSON.stringify(clean(b));
  if (unanswered === 0 && !same(held, written)) setHeld(written);

  const [flush] = useState(() => (): void => {
    const due = waiting.current;
    if (!due) return;
    waiting.current = undefined;
    clearTimeout(due.timer);
    void due.send().then(() => setUnanswered((count) => count - 1));
  });
  useEffect(() => flush, [flush]);

  const change = (value: Written, typing = false): void => {
    setHeld(value);
    if (!waiting.current && same(value, held)) return;
    if (waiting.current) clearTimeout(waiting.current.timer);
    else setUnanswered((count) => count + 1);
    waiting.current = {
      timer: patient ? undefined : window.setTimeout(flush, TYPING_PAUSE),
      send: () => send(clean(value)),
    };
    if (!typing) flush();
  };
  return { value: held, change, flush };
}
