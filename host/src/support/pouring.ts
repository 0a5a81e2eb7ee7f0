/** Bytes that are not made until there is room for them where they are going, which saves a copy. */
export interface Pourable {
  readonly byteLength: number;
  /** Writes over every byte of `room`, and returns it. */
  pour(room: Uint8Array): Uint8Array;
}

/** The bytes, in a buffer of their own. */
export function poured(bytes: Pourable): Uint8Array {
  return bytes.pour(new Uint8Array(bytes.byteLength));
}
