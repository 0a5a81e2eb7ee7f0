// All that a component can export. The build names `interface_function` as the contract does, and drops the
// kinds that the plugin does not declare.
import { takeLanding } from "../capabilities/landing";
import { detachColumns } from "../columns/batch";
import { allocate, reclaim } from "../runtime/heap";

export * from "./formats";
export * from "./function";
export * from "./lifecycle";
export * from "./rows";

/** The host asks for memory to put arguments and the results of capabilities in. */
export function cabi_realloc(old: usize, oldSize: usize, _alignment: usize, size: usize): usize {
  const moved = takeLanding(size) || changetype<usize>(allocate(size));
  if (oldSize) memory.copy(moved, old, min(oldSize, size));
  return moved;
}

/** Runs after every call, once the host has read the result. */
export function cabi_post(_result: usize): void {
  detachColumns();
  reclaim();
}
