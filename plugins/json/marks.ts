import { JsonTape } from "sluiceway/sdk/formats";

/** Moves past a mark, if it is next, and the white space around it. */
export function pass(tape: JsonTape, mark: i32): bool {
  if (tape.peek(true) !== mark) return false;
  tape.position++;
  tape.peek(true);
  return true;
}
