// An external merge sort over the spill file. A run is a list of blocks, and a block holds whole records:
// a rank (i64), a length (i32) and that many bytes.
import { Spill } from "../capabilities/spill";
import { hasFailed } from "../step/failure";
import { Reader } from "../values/reader";
import { Bytes, Text } from "../values/text";
import { Writer } from "../values/writer";
import { RankSorter } from "./sort";

const HEADER = 12;
/** Runs that are read at once. A block of each takes half the budget. */
const FAN_IN = 64;
const SMALLEST_BLOCK = 4096;
const LARGEST_BLOCK = 1 << 20;
const LOOK_AHEAD = 64;

/** The run that is under way. Every `SortedRuns` uses the same memory for it. */
let records = new Writer();
let room = 0;
const sorter = new RankSorter();
/** Keeps the compiler from dropping loads that only warm the cache. */
const TOUCHED = memory.data(1);

/** The position and the length of each block, in turn. */
type Run = i64[];

/** Reads one run. */
@final
class Cursor {
  private block: Writer = new Writer();
  private offset: i32 = 0;
  private loaded: i32 = 0;

  constructor(private run: Run) {}

  /** Whether there is a record. */
  @inline
  ready(): bool {
    return this.offset < this.block.length || this.load();
  }

  @inline
  get rank(): i64 {
    return load<i64>(this.block.start + this.offset);
  }

  @inline
  take(): Bytes {
    const at = this.block.start + this.offset;
    this.offset += HEADER + load<i32>(at, 8);
    if (<u32>this.offset > <u32>this.block.length) throw new RangeError("The spilled data is damaged.");
    return Text.view(at + HEADER, load<i32>(at, 8));
  }

  private load(): bool {
    if (this.loaded === this.run.length) return false;
    // A new buffer, so that the records of the last one stay good until the call ends.
    this.block = new Writer();
    Spill.read(this.run[this.loaded], <i32>this.run[this.loaded + 1], this.block);
    this.loaded += 2;
    this.offset = 0;
    return this.block.length > 0;
  }
}

/** Reads several runs as one, in order of rank. */
@final
export class Merger {
  private cursors: Cursor[];
  /** A binary heap: the cursors that have a record, and that record's rank. */
  private numbers: StaticArray<i32>;
  private ranks: StaticArray<i64>;
  private size: i32 = 0;

  constructor(runs: Run[]) {
    this.cursors = runs.map<Cursor>((run: Run) => new Cursor(run)).filter((cursor: Cursor) => cursor.ready());
    this.numbers = new StaticArray<i32>(runs.length);
    this.ranks = new StaticArray<i64>(runs.length);
    this.size = this.cursors.length;
    for (let number = this.size - 1; number >= 0; number--) this.sink(number, number, this.cursors[number].rank);
  }

  @inline
  get isEmpty(): bool {
    return this.size === 0;
  }

  /** The rank of the record that `take` will give. */
  @inline
  get rank(): i64 {
    return this.ranks[0];
  }

  take(): Bytes {
    const number = this.numbers[0];
    const cursor = this.cursors[number];
    const record = cursor.take();
    if (cursor.ready()) this.sink(0, number, cursor.rank);
    else if (--this.size > 0) this.sink(0, this.numbers[this.size], this.ranks[this.size]);
    return record;
  }

  private sink(at: i32, number: i32, rank: i64): void {
    const numbers = this.numbers;
    const ranks = this.ranks;
    for (let child = 2 * at + 1; child < this.size; child = 2 * at + 1) {
      child += i32(unchecked(ranks[min(child + 1, this.size - 1)] < ranks[child]));
      if (unchecked(ranks[child]) >= rank) break;
      ranks[at] = ranks[child];
      numbers[at] = numbers[child];
      at = child;
    }
    ranks[at] = rank;
    numbers[at] = number;
  }
}

/** Records on disk, written in sorted runs and read back in order of rank. */
@final
export class SortedRuns {
  private runs: Run[] = [];
  private run: Run = [];
  private block: Writer = new Writer();
  private blockSize: i32 = 0;
  private recordStart: i32 = 0;
  /** Runs on their way to becoming one. */
  private combining: Merger | null = null;

  get isEmpty(): bool {
    return this.runs.length === 0;
  }

  /** Starts a run of about this many records and bytes. Only one run can be under way in a plugin. */
  beginRun(count: i32, bytes: i32): void {
    sorter.reset(count);
    // Runs differ a little in size, and a writer that is just too small would double.
    if (bytes > room) {
      room = bytes + (bytes >> 3);
      records = new Writer();
    }
    records.clear().reserve(room);
  }

  /** Starts a record, in any order of rank. It is all that is written to the result before `end`. */
  @inline
  begin(rank: i64): Writer {
    this.recordStart = records.length;
    sorter.add(rank, records.length);
    return records.put<i64>(rank).put<i32>(0);
  }

  @inline
  end(): void {
    store<i32>(records.start + this.recordStart, records.length - this.recordStart - HEADER, 8);
  }

  /** Sorts the records since the last run, and writes them to disk. */
  endRun(): void {
    sorter.sort();
    for (let from = 0; from < sorter.length; from += LOOK_AHEAD) {
      const to = min(from + LOOK_AHEAD, sorter.length);
      // Wasm cannot prefetch, but loads that do not depend on each other wait for memory together.
      for (let index = from; index < to; index++) {
        const record = records.start + sorter.numberAt(index);
        store<u8>(TOUCHED, load<u8>(record) ^ load<u8>(record, 63));
      }
      for (let index = from; index < to; index++) {
        const record = records.start + sorter.numberAt(index);
        this.block.copy(record, HEADER + load<i32>(record, 8));
        this.endFullBlock();
      }
    }
    this.closeRun();
  }

  /** Writes where the runs are, for `load` on this instance or another. */
  save(out: Writer): void {
    out.put<i32>(this.runs.length);
    for (let index = 0; index < this.runs.length; index++) {
      const run = this.runs[index];
      out.put<i32>(run.length);
      for (let at = 0; at < run.length; at++) out.put<i64>(run[at]);
    }
  }

  /** Adds the runs that `save` wrote. */
  load(saved: Reader): void {
    for (let runs = saved.get<i32>(); runs > 0; runs--) {
      const run: Run = [];
      for (let left = saved.get<i32>(); left > 0; left--) run.push(saved.get<i64>());
      this.runs.push(run);
    }
  }

  forget(): void {
    this.runs = [];
  }

  /**
   * Hands all the records over. Where the runs are too many to read at once, it combines about `effort` bytes
   * of them and gives null: ask again in another call, since time is limited and memory is freed between calls.
   */
  read(effort: i32): Merger | null {
    if (!this.combining && this.runs.length <= FAN_IN) return new Merger(this.runs.splice(0));
    if (!this.combining) this.combining = new Merger(this.runs.splice(0, min(FAN_IN, this.runs.length - FAN_IN + 1)));
    const merger = <Merger>this.combining;
    while (effort > 0 && !merger.isEmpty && !hasFailed()) {
      this.block.put<i64>(merger.rank);
      const record = merger.take();
      this.block.sized(record);
      this.endFullBlock();
      effort -= HEADER + record.length;
    }
    if (merger.isEmpty) {
      this.closeRun();
      this.combining = null;
    }
    return null;
  }

  private closeRun(): void {
    this.endBlock();
    if (this.run.length > 0) this.runs.push(this.run);
    this.run = [];
  }

  @inline
  private endFullBlock(): void {
    if (this.blockSize === 0) this.blockSize = min(max(Spill.budget() / (2 * FAN_IN), SMALLEST_BLOCK), LARGEST_BLOCK);
    if (this.block.length >= this.blockSize) this.endBlock();
  }

  private endBlock(): void {
    if (this.block.length > 0 && !hasFailed()) {
      this.run.push(Spill.append(Text.view(this.block.start, this.block.length)));
      this.run.push(this.block.length);
    }
    this.block.clear();
  }
}
