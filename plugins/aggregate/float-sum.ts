import { Float64Builder, Float64Column, Reader, Writer } from "sluiceway/sdk";
import { Measure } from "./measure";

/** The rounded sum, what its roundings lost, and the count. */
const SIZE = 3;
/** A map's entry, and an array of a few parts. */
const BYTES_PER_REST = 192;

/** Adds floats exactly and rounds once, so that the result depends neither on the rows' order nor on the workers. */
export class FloatSum extends Measure {
  private states: f64[] = [];
  /** By group: what even the second float could not hold. Only values far apart in size leave any. */
  private rests: Map<i32, f64[]> = new Map<i32, f64[]>();

  constructor(
    private numbers: Float64Column,
    private results: Float64Builder,
    private averages: bool,
  ) {
    super();
  }

  addGroup(): void {
    for (let index = 0; index < SIZE; index++) this.states.push(0);
  }

  forget(): void {
    this.states.length = 0;
    this.rests.clear();
  }

  bytes(): i64 {
    return <i64>this.states.length * 8 + <i64>this.rests.size * BYTES_PER_REST;
  }

  add(groups: i32[], _place: i64): void {
    for (let row = 0; row < groups.length; row++) {
      if (!this.numbers.isNull(row)) this.addTo(groups[row], this.numbers.get(row), 1);
    }
  }

  /** A negative count says that a rest follows. */
  save(group: i32, out: Writer): void {
    const at = group * SIZE;
    const rest = this.restOf(group);
    out
      .put(this.states[at])
      .put(this.states[at + 1])
      .put(rest ? -this.states[at + 2] : this.states[at + 2]);
    if (!rest) return;
    out.put(rest.length);
    for (let index = 0; index < rest.length; index++) out.put(rest[index]);
  }

  merge(group: i32, saved: Reader): void {
    const sum = saved.get<f64>();
    const lost = saved.get<f64>();
    const count = saved.get<f64>();
    this.addTo(group, sum, abs(count));
    this.addLost(group, lost);
    for (let left = count < 0 ? saved.get<i32>() : 0; left > 0; left--) this.addLost(group, saved.get<f64>());
  }

  output(groups: i32[]): void {
    for (let row = 0; row < groups.length; row++) {
      const count = this.states[groups[row] * SIZE + 2];
      if (count > 0) this.results.set(row, this.total(groups[row]) / (this.averages ? count : 1));
    }
  }

  private total(group: i32): f64 {
    const sum = this.states[group * SIZE];
    const lost = this.states[group * SIZE + 1];
    const rest = this.restOf(group);
    if (!isFinite(sum)) return sum;
    return rest ? nearest(grown(grown(rest.slice(), lost), sum)) : sum + lost;
  }

  private restOf(group: i32): f64[] | null {
    return this.rests.size > 0 && this.rests.has(group) ? this.rests.get(group) : null;
  }

  private addTo(group: i32, number: f64, count: f64): void {
    const at = group * SIZE;
    const old = this.states[at];
    this.states[at] = old + number;
    this.states[at + 2] += count;
    this.addLost(group, lostIn(old, number));
  }

  private addLost(group: i32, lost: f64): void {
    // Beside an infinity or a NaN, nothing else counts.
    if (!isFinite(lost)) return;
    const old = this.states[group * SIZE + 1];
    this.states[group * SIZE + 1] = old + lost;
    const left = lostIn(old, lost);
    if (left === 0) return;
    const rest = this.restOf(group);
    this.rests.set(group, grown(rest ? rest : [], left));
  }
}

/** What `a + b` rounds away, exactly. */
function lostIn(a: f64, b: f64): f64 {
  return abs(a) >= abs(b) ? a - (a + b) + b : b - (a + b) + a;
}

/** Adds to an expansion (Shewchuk, 1997): floats that share no digit, the smallest first, whose sum is the value. */
function grown(parts: f64[], number: f64): f64[] {
  let kept = 0;
  for (let index = 0; index < parts.length; index++) {
    const lost = lostIn(number, parts[index]);
    number += parts[index];
    if (lost !== 0) parts[kept++] = lost;
  }
  parts.length = kept;
  if (number !== 0) parts.push(number);
  return parts;
}

function nearest(parts: f64[]): f64 {
  let sum: f64 = 0;
  let lost: f64 = 0;
  while (parts.length > 0 && lost === 0) {
    const part = parts.pop();
    lost = lostIn(sum, part);
    sum += part;
  }
  // What looks like a tie is none if smaller parts lie on the side that lost.
  const leans = parts.length > 0 && parts.pop() < 0 === lost < 0;
  return leans && lostIn(sum, 2 * lost) === 0 ? sum + 2 * lost : sum;
}
