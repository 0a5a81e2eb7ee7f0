// What the compiler and the standard library call.
import { mark, newObject, resizeObject } from "./heap";

const LONGEST_REASON = 1000;
/** A UTF-16 unit takes three bytes at most. */
const MESSAGE = memory.data(LONGEST_REASON * 3);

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
export function __link(_parent: usize, _child: usize, _many: bool): void {}

/** Where `throw`, `assert` and failed bounds checks end. It allocates nothing, as memory may have run out. */
export function abort(message: string | null, _file: string | null = null, _line: u32 = 0, _column: u32 = 0): void {
  const reason = message === null ? "An assertion failed." : message;
  const units = min(reason.length, LONGEST_REASON);
  const mode = String.UTF8.ErrorMode.REPLACE;
  reportAbort(MESSAGE, String.UTF8.encodeUnsafe(changetype<usize>(reason), units, MESSAGE, false, mode));
  unreachable();
}
