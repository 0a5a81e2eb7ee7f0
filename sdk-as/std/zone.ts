import { Caller, Phase, Signature } from "../calls/index";
import { Int64Builder, TextBuilder } from "../columns/builder";
import { TextColumn } from "../columns/column";
import { Type } from "../columns/type";
import { addToCalendar, floorDivide, MICROS_A_DAY, MICROS_A_SECOND, OUT_OF_RANGE, truncate, Unit } from "./calendar";

/** The host tells the offsets for two to the power of this many seconds at a time: about seven weeks. */
const SPAN_BITS: i64 = 22;

/** A time zone, whose rules come from the host and need no grant. An instant is microseconds since 1970 in UTC. */
@final
export class Zone {
  private caller: Caller = new Caller(
    new Signature("sluiceway:zone", "", [Type.text, Type.int64], Type.bytes, false),
    Phase.Scalar,
  );
  /** By span: pairs of a second within it and the offset from then on. */
  private spans: Map<i32, i32[]> = new Map<i32, i32[]>();
  private isUtc: bool;

  /** `UTC`, an offset such as `+05:30`, or a name such as `Europe/Berlin`. */
  constructor(readonly name: string) {
    this.isUtc = name === "UTC";
  }

  /** Check it while configuring. A zone that is not known has the offsets of UTC. */
  get isKnown(): bool {
    return this.changesIn(0).length > 0;
  }

  /** Microseconds ahead of UTC. */
  @inline
  offsetAt(instant: i64): i64 {
    return this.isUtc ? 0 : this.lookUp(floorDivide(instant, MICROS_A_SECOND)) * MICROS_A_SECOND;
  }

  /** What its clocks showed. */
  toWallClock(instant: i64): i64 {
    return instant + this.offsetAt(instant);
  }

  /** When its clocks showed this time: the second time if they did so twice, and as if they had not jumped if never. */
  toInstant(wallClock: i64): i64 {
    if (wallClock === OUT_OF_RANGE) return wallClock;
    const late = this.offsetAt(wallClock + MICROS_A_DAY);
    return wallClock - (this.offsetAt(wallClock - late) === late ? late : this.offsetAt(wallClock - MICROS_A_DAY));
  }

  /** The same time of day, months and days later. May give `OUT_OF_RANGE`. */
  add(instant: i64, months: i32, days: i32): i64 {
    return months | days ? this.toInstant(addToCalendar(this.toWallClock(instant), months, days)) : instant;
  }

  /** The start of the unit on its clocks. */
  truncate(instant: i64, unit: Unit): i64 {
    const offset = this.offsetAt(instant);
    const start = truncate(instant + offset, unit);
    // An hour that the clocks show twice is two hours.
    return unit < Unit.Day ? start - offset : this.toInstant(start);
  }

  private lookUp(seconds: i64): i64 {
    const changes = this.changesIn(<i32>(seconds >> SPAN_BITS));
    const second = <i32>(seconds & ((1 << SPAN_BITS) - 1));
    for (let at = changes.length - 2; at >= 0; at -= 2) if (changes[at] <= second) return changes[at + 1];
    return 0;
  }

  private changesIn(span: i32): i32[] {
    if (this.spans.has(span)) return this.spans.get(span);
    const caller = this.caller;
    (<TextBuilder>caller.arguments[0]).set(0, this.name);
    (<Int64Builder>caller.arguments[1]).set(0, span);
    const changes: i32[] = [];
    if (!caller.call(1)) return changes;
    const answer = (<TextColumn>caller.result).get(0);
    for (let at = answer.start; at < answer.end; at += 4) changes.push(load<i32>(at));
    this.spans.set(span, changes);
    return changes;
  }
}
