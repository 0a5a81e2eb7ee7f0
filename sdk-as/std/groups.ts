// A state for each key, for any number of keys. Groups stay in memory while they fit. Beyond that they go to disk
// in runs sorted by the key's hash, so that reading the runs together brings the parts of each group side by
// side. Whole groups then go to runs sorted by place, and are read back in that order.
//
// Pieces and snapshots are a series of groups: a key after its length, a place, and what `GroupStates.save`
// wrote. Format 2 may begin with RUNS and a list of runs, which makes `Text.hash` part of that format.
import { Spill } from "../capabilities/spill";
import { fail, hasFailed } from "../step/failure";
import { KeyIndex } from "../values/key-index";
import { Reader } from "../values/reader";
import { Bytes, Text } from "../values/text";
import { Writer } from "../values/writer";
import { Merger, SortedRuns } from "./runs";
import { RankSorter } from "./sort";

/** Stands where a key's length would. */
const RUNS = -2;
/** Groups in one piece of state, or one page of results. */
const PAGE = 8192;
/** Less than this is never spilled, so a step with few groups makes no call on the host. */
const LEAST_BUDGET = 1 << 18;

/** What a step keeps for each group. Groups are numbered from 0, so arrays hold it best. */
export abstract class GroupStates {
  abstract addGroup(): void;

  /** Drops every group. */
  abstract forget(): void;

  /** About how much memory all the states take. */
  abstract bytes(): i64;

  abstract save(group: i32, out: Writer): void;

  /** Takes in what `save` wrote, on this worker or another, in no set order. */
  abstract merge(group: i32, saved: Reader): void;

  /** Follows a series of calls of `merge`, before the states are used. */
  merged(): void {}

  /** Where a whole group comes among the results. By default at `first`, the place of its first row. */
  placeOf(_group: i32, first: i64): i64 {
    return first;
  }
}

enum Phase {
  Adding,
  Completing,
  Reading,
  InMemory,
}

@final
export class Groups {
  /** `next` has given the last page. */
  ended: bool = false;
  private keys: KeyIndex = new KeyIndex();
  private places: i64[] = [];
  private groupOfRow: i32[] = [];
  private budget: i32 = 0;
  private hasSpilled: bool = false;
  private byHash: SortedRuns = new SortedRuns();
  private byPlace: SortedRuns = new SortedRuns();
  private merger: Merger | null = null;
  private sorter: RankSorter = new RankSorter();
  private record: Reader = new Reader(Text.from(""));
  private phase: Phase = Phase.Adding;
  /** How many groups `drain` or `next` has handed over. */
  private done: i32 = 0;

  constructor(private states: GroupStates) {}

  /**
   * The group of each row of a batch, good until the next call of any method but `key` and `placeOf`. Row `i` has the place
   * `place + i`, and results are ordered by place, so they are the same however the rows were shared out.
   */
  assign(keys: StaticArray<Bytes>, place: i64): i32[] {
    if (this.isFull()) this.spill();
    const groups = this.groupOfRow;
    groups.length = keys.length;
    for (let row = 0; row < keys.length; row++) groups[row] = this.placed(this.keys.add(keys[row]), place + row);
    return groups;
  }

  key(group: i32): Bytes {
    return this.keys.key(group);
  }

  placeOf(group: i32): i64 {
    return this.states.placeOf(group, this.places[group]);
  }

  /** For `Transform.drain`. */
  drain(piece: Writer): void {
    if (this.done === 0) this.saveRuns(piece);
    this.byHash.forget();
    const end = min(this.done + PAGE, this.keys.size);
    for (; this.done < end; this.done++) this.save(this.done, piece);
    if (piece.length === 0) this.forget();
  }

  /** For `Transform.snapshot`. It is never much larger than the budget. */
  snapshot(state: Writer): void {
    this.saveRuns(state);
    // Doubling its way there would take up to four times the memory.
    state.reserve(<i32>this.bytes());
    for (let group = 0; group < this.keys.size; group++) this.save(group, state);
  }

  /** For `Transform.merge` and `Transform.restore`. */
  merge(piece: Reader): void {
    while (piece.remaining > 0 && !hasFailed()) {
      if (this.isFull()) this.spill();
      for (let count = 0; count < PAGE && piece.remaining > 0 && !hasFailed(); count++) {
        const length = piece.get<i32>();
        if (length >= 0) this.mergeInto(this.keys.add(piece.take(length)), piece);
        else if (length === RUNS) this.byHash.load(piece);
        else fail("state-format", "A later version of this plugin saved its state. Use that version.");
      }
      this.states.merged();
    }
  }

  /**
   * After the last row: the next page of whole groups, good until it is called again. It may be empty before the
   * end, and then the plugin's call should return: time is limited, and memory is freed between calls.
   */
  next(): i32[] {
    if (this.phase === Phase.Adding) {
      if (this.byHash.isEmpty) this.sortInMemory();
      else {
        this.spill();
        this.phase = Phase.Completing;
        return [];
      }
    }
    if (this.phase === Phase.InMemory) return this.pageFromMemory();
    const runs = this.phase === Phase.Completing ? this.byHash : this.byPlace;
    if (!this.merger) this.merger = runs.read(this.effort);
    const merger = this.merger;
    if (merger && this.phase === Phase.Reading) return this.pageFromDisk(merger);
    if (merger) this.complete(merger);
    return [];
  }

  /** Bytes to read in one call. */
  private get effort(): i32 {
    return this.limit / 4;
  }

  private get limit(): i32 {
    if (this.budget === 0) this.budget = max(Spill.budget(), LEAST_BUDGET);
    return this.budget;
  }

  private bytes(): i64 {
    return <i64>this.keys.bytes + <i64>this.places.length * 8 + this.states.bytes();
  }

  private isFull(): bool {
    const bytes = this.bytes();
    return bytes > LEAST_BUDGET && bytes > this.limit;
  }

  @inline
  private placed(group: i32, place: i64): i32 {
    if (group === this.places.length) {
      this.places.push(place);
      this.states.addGroup();
    } else if (place < this.places[group]) {
      this.places[group] = place;
    }
    return group;
  }

  private mergeInto(group: i32, saved: Reader): void {
    this.states.merge(this.placed(group, saved.get<i64>()), saved);
  }

  private save(group: i32, out: Writer): void {
    this.states.save(group, out.sized(this.keys.key(group)).put(this.places[group]));
  }

  /** Once groups have outgrown memory, they would only be copied on their way to disk. */
  private saveRuns(out: Writer): void {
    if (this.hasSpilled || !this.byHash.isEmpty) this.spill();
    if (!this.byHash.isEmpty) this.byHash.save(out.put<i32>(RUNS));
  }

  private forget(): void {
    this.keys.clear();
    this.places.length = 0;
    this.states.forget();
    this.done = 0;
  }

  private spill(): void {
    this.hasSpilled = true;
    this.writeRun(this.byHash);
  }

  private sortInMemory(): void {
    this.sorter.reset(this.keys.size);
    for (let group = 0; group < this.keys.size; group++) this.sorter.add(this.placeOf(group), group);
    this.sorter.sort();
    this.phase = Phase.InMemory;
  }

  private writeRun(runs: SortedRuns): void {
    runs.beginRun(this.keys.size, <i32>this.bytes());
    for (let group = 0; group < this.keys.size; group++) {
      this.save(group, runs.begin(runs === this.byHash ? <i64>this.keys.key(group).hash() : this.placeOf(group)));
      runs.end();
    }
    runs.endRun();
    this.forget();
  }

  /** Merges the parts of the next groups. Only the few keys that share a hash need comparing. */
  private complete(merger: Merger): void {
    for (let effort = this.effort; effort > 0 && !merger.isEmpty && !hasFailed(); ) {
      if (this.isFull()) {
        this.writeRun(this.byPlace);
        return;
      }
      for (let count = 0; count < PAGE && effort > 0 && !merger.isEmpty; ) {
        const first = this.keys.size;
        for (const hash = merger.rank; !merger.isEmpty && merger.rank === hash; count++) {
          const record = this.record.reset(merger.take());
          effort -= record.remaining;
          const key = record.sized();
          let group = first;
          while (group < this.keys.size && !this.keys.key(group).equals(key)) group++;
          this.mergeInto(group < this.keys.size ? group : this.keys.append(key), record);
        }
      }
      this.states.merged();
    }
    if (!merger.isEmpty) return;
    this.merger = null;
    if (this.byPlace.isEmpty) this.sortInMemory();
    else {
      this.writeRun(this.byPlace);
      this.phase = Phase.Reading;
    }
  }

  private pageFromMemory(): i32[] {
    const page = new Array<i32>(min(PAGE, this.sorter.length - this.done));
    for (let at = 0; at < page.length; at++) page[at] = this.sorter.numberAt(this.done++);
    this.ended = this.done === this.sorter.length;
    return page;
  }

  private pageFromDisk(merger: Merger): i32[] {
    this.forget();
    const page: i32[] = [];
    for (let effort = this.effort; effort > 0 && page.length < PAGE && !merger.isEmpty; ) {
      const record = this.record.reset(merger.take());
      effort -= record.remaining;
      page.push(this.keys.size);
      this.mergeInto(this.keys.append(record.sized()), record);
    }
    this.states.merged();
    this.ended = merger.isEmpty;
    return page;
  }
}
