// What the compiler and the standard library call.
import { itoa_buffered } from "util/number";
import { mark, newObject, noteChange, resizeObject } from "./heap";

const LONGEST_PART = 1000;
/** Room for a reason, a file name and a line, at three bytes for each UTF-16 unit. */
const MESSAGE = memory.data(LONGEST_PART * 7);
const DIGITS = memory.data(20);

@external("sluiceway:plugin/log@0.1.0", "abort")
declare function reportAbort(message: usize, size: usize): void;

@global
export function __new(size: usize, id: u32): usize {
  return newObject(size, id);
}

@global
export function __renew(object: usize, size: usize): usize {
  return resizeObject(object, size);
}

@global
export function __visit(object: usize, _cookie: u32): void {
  mark(object);
}

@global
export function __link(parent: usize, _child: usize, _many: bool): void {
  noteChange(parent);
}

/** Where `throw`, `assert` and failed bounds checks end. It allocates nothing, as memory may have run out. */
export function abort(message: string | null, file: string | null = null, line: u32 = 0, _column: u32 = 0): void {
  let end = append(MESSAGE, message === null ? "An assertion failed." : message);
  // A place in a library says nothing about the plugin's mistake; the host's stack trace does.
  if (file !== null && !file.startsWith("~lib/")) {
    end = append(append(append(end, " ("), file), ":");
    end = append(end + String.UTF8.encodeUnsafe(DIGITS, itoa_buffered(DIGITS, line), end), ")");
  }
  reportAbort(MESSAGE, end - MESSAGE);
  unreachable();
}

function append(to: usize, text: string): usize {
  const units = min(text.length, LONGEST_PART);
  return to + String.UTF8.encodeUnsafe(changetype<usize>(text), units, to, false, String.UTF8.ErrorMode.REPLACE);
}
