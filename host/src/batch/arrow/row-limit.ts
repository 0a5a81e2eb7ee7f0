import { runError } from "../../support/errors.ts";

const LARGEST_ROW = 256 << 20;

/** A batch can be cut down to one row and no further, so a row that expands too far is refused before it is made. */
export function checkRowBytes(bytes: number): void {
  if (bytes <= LARGEST_ROW) return;
  const advice = "Leave its largest column out with `select`.";
  throw runError("too-large", `a row would take over ${LARGEST_ROW >> 20} MiB once it is decoded. ${advice}`);
}
