// `mask` as an Extism plugin, as fast as Extism lets it be: input moves eight bytes a call, values are
// masked in place, and nothing is allocated or checked. It takes ASCII only, in multiples of eight bytes.
import { allocate, inputLength, loadWord, setOutput, storeWord } from "./extism.abi";

const KEEP: usize = 4;
const BUFFER: usize = 65536;
/** The bytes of `"card":"`, read as one word. */
const CARD_KEY: u64 = 0x223a226472616322;

/** Takes a row count, that many + 1 offsets, and the values. */
export function column(): i32 {
  const length = receive();
  const rows = <usize>load<u32>(BUFFER);
  const values = BUFFER + (rows + 2) * 4;
  for (let row: usize = 0; row < rows; row++) {
    mask(values + load<u32>(BUFFER + row * 4, 4), values + load<u32>(BUFFER + row * 4, 8));
  }
  return send(length);
}

/** Takes JSON, and masks each "card" without parsing the rest. */
export function json(): i32 {
  const length = receive();
  for (let at = BUFFER; at < BUFFER + length; at++) {
    if (load<u64>(at) !== CARD_KEY) continue;
    const start = at + 8;
    at = start;
    while (load<u8>(at) !== 0x22) at++;
    mask(start, at);
  }
  return send(length);
}

function mask(start: usize, end: usize): void {
  const length = end - start;
  memory.fill(start, 0x78, length > KEEP ? length - KEEP : length);
}

function receive(): usize {
  const length = <usize>inputLength();
  for (let at: usize = 0; at < length; at += 8) store<u64>(BUFFER + at, loadWord(at));
  return length;
}

function send(length: usize): i32 {
  const output = allocate(length);
  for (let at: usize = 0; at < length; at += 8) storeWord(output + at, load<u64>(BUFFER + at));
  setOutput(output, length);
  return 0;
}
