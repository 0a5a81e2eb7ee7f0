// Results in the component model's canonical layout. Every payload starts 4 bytes after its tag.
import { takeFailure } from "../step/failure";
import { Bytes, Text } from "../values/text";
import { Writer } from "../values/writer";

/** What a call returns its value in. */
export const RESULT = memory.data(32, 8);

/** Stores the `index`th word of the payload. */
export function setWord(index: i32, word: usize): void {
  store<usize>(RESULT + 4 + 4 * index, word);
}

export function setBytes(index: i32, bytes: Bytes): void {
  setWord(index, bytes.start);
  setWord(index + 1, bytes.length);
}

/** The writer's bytes without a copy. Nothing writes to it again before the host has read them. */
export function written(writer: Writer): Bytes {
  return Text.view(writer.start, writer.length);
}

/** `ok` with the payload as it stands, unless the plugin called `fail` or `retry`. */
export function result(): usize {
  const failure = takeFailure();
  store<u8>(RESULT, u8(failure !== null));
  if (failure) {
    setBytes(0, Text.from(failure.code));
    setBytes(2, Text.from(failure.message));
    setWord(4, usize(failure.retryable));
  }
  return RESULT;
}

export function bytesResult(bytes: Bytes): usize {
  setBytes(0, bytes);
  return result();
}

export function optionResult(isSome: bool, bytes: Bytes): usize {
  setWord(0, usize(isSome));
  setBytes(1, bytes);
  return result();
}
