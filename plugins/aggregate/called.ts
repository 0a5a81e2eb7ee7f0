import { Builder, Bytes, Column, Int32Builder, Reader, TextBuilder, TextColumn, Writer } from "sluiceway/sdk";
import { Caller, Phase, Signature } from "sluiceway/sdk/calls";
import { keptBytes } from "sluiceway/sdk/std/ranks";
import { Measure } from "./measure";

/** Another plugin's aggregate function. That plugin keeps nothing: the state of each group is held here. */
export class Called extends Measure {
  private states: Array<Bytes | null> = [];
  private held: i64 = 0;
  private accumulate: Caller;
  private combine: Caller;
  private evaluate: Caller;
  /** A call is about a few groups, which it numbers from 0. */
  private touched: i32[] = [];
  private numbers: i32[] = [];
  private statesToMerge: i32 = 0;

  constructor(
    signature: Signature,
    private columns: Column[],
    private results: Builder,
  ) {
    super();
    this.accumulate = new Caller(signature, Phase.Accumulate);
    this.combine = new Caller(signature, Phase.Merge);
    this.evaluate = new Caller(signature, Phase.Evaluate);
  }

  addGroup(): void {
    this.states.push(null);
    this.numbers.push(-1);
  }

  forget(): void {
    this.states = [];
    this.numbers.length = 0;
    this.held = 0;
  }

  bytes(): i64 {
    return this.held + <i64>this.states.length * 8;
  }

  add(groups: i32[], _place: i64): void {
    const given = this.accumulate.arguments;
    for (let row = 0; row < groups.length; row++) {
      (<Int32Builder>given[0]).set(row, this.numberOf(groups[row]));
      for (let index = 0; index < this.columns.length; index++) given[index + 1].copy(row, this.columns[index], row);
    }
    if (!this.accumulate.call(groups.length, this.touched.length)) return;
    const states = <TextColumn>this.accumulate.result;
    for (let number = 0; number < states.length; number++) this.queue(number, states.get(number));
    this.merged();
  }

  save(group: i32, out: Writer): void {
    const state = this.states[group];
    out.put<bool>(state !== null);
    if (state) out.sized(state);
  }

  merge(group: i32, saved: Reader): void {
    if (saved.get<bool>()) this.queue(this.numberOf(group), saved.sized());
  }

  merged(): void {
    if (this.touched.length === 0 || !this.combine.call(this.statesToMerge, this.touched.length)) return;
    for (let number = 0; number < this.touched.length; number++) {
      const old = this.states[this.touched[number]];
      const state = (<TextColumn>this.combine.result).get(number);
      this.held += keptBytes(state) - keptBytes(old);
      this.states[this.touched[number]] = state;
      this.numbers[this.touched[number]] = -1;
    }
    this.touched.length = 0;
    this.statesToMerge = 0;
  }

  output(groups: i32[]): void {
    for (let row = 0; row < groups.length; row++) {
      const state = this.states[groups[row]];
      if (state) (<TextBuilder>this.evaluate.arguments[0]).set(row, state);
    }
    if (!this.evaluate.call(groups.length)) return;
    for (let row = 0; row < groups.length; row++) this.results.copy(row, this.evaluate.result, row);
  }

  /** The group's number in the next merge, into which its state so far goes too. */
  private numberOf(group: i32): i32 {
    if (this.numbers[group] < 0) {
      this.numbers[group] = this.touched.push(group) - 1;
      const state = this.states[group];
      if (state) this.queue(this.numbers[group], state);
    }
    return this.numbers[group];
  }

  private queue(number: i32, state: Bytes): void {
    (<Int32Builder>this.combine.arguments[0]).set(this.statesToMerge, number);
    (<TextBuilder>this.combine.arguments[1]).set(this.statesToMerge++, state);
  }
}
