/** Bytes that are not made until there is room for them where they are going, which saves a copy. */
export interface LazyBytes {
  readonly byteLength: number;
  /** Writes over every byte of `room`, and returns it. */
  writeInto(room: Uint8Array): Uint8Array;
}

/** The bytes, in a buffer of their own. */
export function materialize(bytes: LazyBytes): Uint8Array {
  return bytes.writeInto(new Uint8Array(bytes.byteLength));
}
