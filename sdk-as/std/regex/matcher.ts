// Runs compiled instructions by backtracking. It remembers each choice that it has tried at each position and never
// tries one again, so finding all the matches in a text takes time in proportion to the text.
import { Simd } from "../../values/simd";
import { Writer } from "../../values/writer";
import { ASCII_SIZE, Compiler, Instruction, Op } from "./compiler";
import { Assertion } from "./syntax";

const MOST_BYTES = 16 << 20;
const LINE_FEED = 10;
/** A way back: an instruction, and the lowest and highest position to go on from. Or a bound to restore. */
const FRAME_SIZE = 12;

// One matcher runs at a time, so all share their working memory.
const tried = new Writer();
const stack = new Writer();

@final
export class Matcher {
  /** The start and end of each group in the last match, as int32 positions, or -1. */
  readonly bounds: Writer = new Writer();
  /** The text was too long for this pattern, so not finding a match means nothing. */
  gaveUp: bool = false;
  start: usize = 0;
  length: i32 = 0;

  constructor(
    private program: Compiler,
    groups: i32,
  ) {
    this.bounds.fill(0xff, (groups + 1) * 8);
  }

  begin(start: usize, length: i32): void {
    this.start = start;
    this.length = length;
    const size = (((<i64>length + 1) * this.program.choices) >> 3) + 1;
    this.gaveUp = size > MOST_BYTES;
    if (!this.gaveUp) tried.clear().fill(0, <i32>size);
  }

  /** Finds the first match at or after `from`. With `whole`, it must reach from there to the end. */
  search(from: i32, whole: bool): bool {
    const program = this.program;
    if (program.isOneSet && !whole) return this.searchForSet(from);
    if (this.gaveUp) return false;
    const start = this.start;
    const length = this.length;
    // Choices that were tried further on have failed for good, but those just here may have led to the last match.
    for (let choice = 0; from > 0 && choice < program.choices; choice++) forget(from * program.choices + choice);
    Simd.fill(this.bounds.start, 0xff, this.bounds.length);
    if (whole || program.anchored) return from === 0 && this.matchAt(0, whole);
    const firstBytes = program.firstBytes.start;
    const anywhere = program.matchesEmpty;
    for (let at = from; at < length; at++) {
      const canStart = anywhere ? load<i8>(start + at) >= -64 : load<bool>(firstBytes + load<u8>(start + at));
      if (!canStart) continue;
      if (this.matchAt(at, false)) return true;
      if (this.gaveUp) return false;
    }
    return anywhere && this.matchAt(length, false);
  }

  /** The usual patterns of cleaning, such as `\D` and `\s+`, never have to go back. */
  private searchForSet(at: i32): bool {
    const table = this.program.tables.start;
    const text = this.start;
    const length = this.length;
    while (at < length && (load<i8>(text + at) < -64 || !Steps.taken(table, text + at))) at++;
    if (at >= length) return false;
    store<i32>(this.bounds.start, at);
    const repeats = this.program.choices > 0;
    for (let size = Steps.taken(table, text + at); size > 0; ) {
      at += size;
      size = repeats && at < length ? Steps.taken(table, text + at) : 0;
    }
    store<i32>(this.bounds.start, at, 4);
    return true;
  }

  private matchAt(first: i32, whole: bool): bool {
    const code = this.program.code.start;
    const tables = this.program.tables.start;
    const choices = this.program.choices;
    const bounds = this.bounds.start;
    const text = this.start;
    const length = this.length;
    let next = 0;
    let at = first;
    stack.clear();
    while (next >= 0) {
      const instruction = changetype<Instruction>(code + next);
      next += Instruction.SIZE;
      const op = instruction.op;
      if (op === Op.Take) {
        const size = at < length ? Steps.taken(tables + instruction.a, text + at) : 0;
        at += size;
        if (size) continue;
      } else if (op === Op.TakeAll) {
        if (Steps.tryOnce(at * choices + instruction.choice)) {
          const lowest = at;
          const table = tables + instruction.a;
          const choice = instruction.choice;
          while (at < length) {
            const size = Steps.taken(table, text + at);
            if (!size || !Steps.tryOnce((at + size) * choices + choice)) break;
            at += size;
          }
          if (at > lowest) Steps.push(next, lowest, at - 1);
          continue;
        }
      } else if (op === Op.Fork) {
        this.gaveUp = stack.length > MOST_BYTES;
        if (this.gaveUp) return false;
        if (Steps.tryOnce(at * choices + instruction.choice)) {
          Steps.push(instruction.b, at, at);
          next = instruction.a;
          continue;
        }
      } else if (op === Op.Jump) {
        next = instruction.a;
        continue;
      } else if (op === Op.Save) {
        const bound = bounds + instruction.a * 4;
        Steps.push(~instruction.a, load<i32>(bound), 0);
        store<i32>(bound, at);
        continue;
      } else if (op === Op.Assert) {
        if (this.holds(instruction.a, at)) continue;
      } else if (!whole || at === length) {
        store<i32>(bounds, first);
        store<i32>(bounds, at, 4);
        return true;
      }

      // This way has failed: go back to the last choice.
      do {
        if (stack.length === 0) return false;
        const frame = stack.start + stack.length - FRAME_SIZE;
        const lowest = load<i32>(frame, 4);
        next = load<i32>(frame);
        at = load<i32>(frame, 8);
        if (next < 0) store<i32>(bounds + ~next * 4, lowest);
        else while (at > lowest && load<i8>(text + at) < -64) at--;
        if (next >= 0 && at > lowest) store<i32>(frame, at - 1, 8);
        else stack.length -= FRAME_SIZE;
      } while (next < 0);
    }
    return false;
  }

  private holds(assertion: Assertion, at: i32): bool {
    const before = at > 0 ? <i32>load<u8>(this.start + at - 1) : -1;
    const after = at < this.length ? <i32>load<u8>(this.start + at) : -1;
    if (assertion === Assertion.TextStart) return before < 0;
    if (assertion === Assertion.TextEnd) return after < 0;
    if (assertion === Assertion.LineStart) return before < 0 || before === LINE_FEED;
    if (assertion === Assertion.LineEnd) return after < 0 || after === LINE_FEED;
    return (isWordByte(before) !== isWordByte(after)) === (assertion === Assertion.WordEdge);
  }
}

function isWordByte(byte: i32): bool {
  return <u32>((byte | 0x20) - 0x61) < 26 || <u32>(byte - 0x30) < 10 || byte === 0x5f;
}

/** The steps of the matcher's inner loop. Only a method can be marked to be inlined. */
class Steps {
  /** The size of the character at this address if the set has it, or else 0. */
  @inline
  static taken(table: usize, at: usize): i32 {
    const lead = <i32>load<u8>(at);
    return lead < ASCII_SIZE ? <i32>load<u8>(table + lead) : takenBeyondAscii(table + ASCII_SIZE, at, lead);
  }

  /** Marks a choice at a position as tried, and returns whether it was new. */
  @inline
  static tryOnce(bit: i32): bool {
    const at = tried.start + (bit >> 3);
    const before = <i32>load<u8>(at);
    store<u8>(at, before | (1 << (bit & 7)));
    return !((before >> (bit & 7)) & 1);
  }

  @inline
  static push(next: i32, lowest: i32, highest: i32): void {
    const frame = stack.extend(FRAME_SIZE);
    store<i32>(frame, next);
    store<i32>(frame, lowest, 4);
    store<i32>(frame, highest, 8);
  }
}

function takenBeyondAscii(ranges: usize, at: usize, lead: i32): i32 {
  const size = clz(~(lead << 24));
  let point = lead & (0x7f >> size);
  for (let index = 1; index < size; index++) point = (point << 6) | (load<u8>(at + index) & 0x3f);
  for (let low = 0, high = load<i32>(ranges); low < high; ) {
    const middle = (low + high) >> 1;
    if (point < load<i32>(ranges + middle * 8, 4)) high = middle;
    else if (point > load<i32>(ranges + middle * 8, 8)) low = middle + 1;
    else return size;
  }
  return 0;
}

function forget(bit: i32): void {
  const at = tried.start + (bit >> 3);
  store<u8>(at, <i32>load<u8>(at) & ~(1 << (bit & 7)));
}
