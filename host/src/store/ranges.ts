import type { StoredObject } from "./store.ts";

const BLOCK = 256 * 1024;

/** An object's bytes in order, read one block ahead. */
export async function* streamRange(
  object: StoredObject,
  start = 0,
  end = Number.POSITIVE_INFINITY,
): AsyncIterable<Uint8Array> {
  const reader = object.open();
  // Settled, so that a failure waits until its block is wanted.
  const read = (at: number) => Promise.allSettled([reader.read(at, Math.min(BLOCK, Math.max(0, end - at)))]);
  let next = read(start);
  try {
    for (let at = start + BLOCK, more = true; more; at += BLOCK) {
      const [block] = await next;
      if (block.status === "rejected") throw block.reason;
      more = block.value.length === BLOCK && at < end;
      if (more) next = read(at);
      if (block.value.length > 0) yield block.value;
    }
  } finally {
    await next;
    reader.close();
  }
}

export async function readRange(object: StoredObject, position: number, length: number): Promise<Uint8Array> {
  const reader = object.open();
  return reader.read(position, length).finally(() => reader.close());
}
