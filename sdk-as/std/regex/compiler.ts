// Turns a pattern's tree into instructions for the matcher.
import { Writer } from "../../values/writer";
import { CharacterSet } from "./character-set";
import { ANY_NUMBER, Assertion, Kind, Tree } from "./syntax";

const MOST_PARTS = 50000;
/** A set's table has a byte for each ASCII character, then the number of its other ranges, then those. */
export const ASCII_SIZE = 128;

export enum Op {
  /** Takes one character of the set whose table is at `a`. */
  Take,
  /** Takes as many as it can, and gives them back one by one. */
  TakeAll,
  /** Goes on at `a`, and if that fails at `b`. */
  Fork,
  Jump,
  /** Notes the position as bound number `a` of the groups. */
  Save,
  Assert,
  Match,
}

@unmanaged
@final
export class Instruction {
  @inline static readonly SIZE: i32 = 16;

  op: Op = Op.Match;
  a: i32 = 0;
  b: i32 = 0;
  /** For `TakeAll` and `Fork`: its number among those, by which the matcher remembers where it has been. */
  choice: i32 = 0;
}

@final
export class Compiler {
  readonly code: Writer = new Writer();
  readonly tables: Writer = new Writer();
  /** Not zero for each byte that a match can start with. */
  readonly firstBytes: Writer = new Writer().fill(0, 256);
  choices: i32 = 0;
  /** A match can only start where the text does. */
  anchored: bool = false;
  matchesEmpty: bool = false;
  /** The whole pattern is one set, once or with `+`. */
  isOneSet: bool = false;
  private parts: i32 = 0;
  private tableOf: Map<CharacterSet, i32> = new Map<CharacterSet, i32>();

  /** Returns false if the pattern is too large. */
  compile(tree: Tree): bool {
    this.emit(tree);
    this.add(Op.Match);
    if (this.parts > MOST_PARTS) return false;
    this.matchesEmpty = canBeEmpty(tree);
    this.anchored = isAnchored(tree);
    const second = this.code.length === 3 * Instruction.SIZE ? this.at(Instruction.SIZE) : this.at(0);
    const isRun = second.op === Op.TakeAll && second.a === this.at(0).a;
    this.isOneSet =
      this.at(0).op === Op.Take && this.at(0).a === 0 && (isRun || this.code.length === 2 * Instruction.SIZE);
    this.markFirstBytes(tree);
    return true;
  }

  private emit(tree: Tree): void {
    if (++this.parts > MOST_PARTS) return;
    const parts = tree.parts;
    if (tree.kind === Kind.Set) this.add(Op.Take, this.table(tree));
    else if (tree.kind === Kind.Assertion) this.add(Op.Assert, tree.value);
    else if (tree.kind === Kind.Repeat) this.repeat(tree, parts[0]);
    else if (tree.kind === Kind.Choice) this.choose(parts);
    else {
      if (tree.kind === Kind.Group) this.add(Op.Save, tree.value * 2);
      for (let index = 0; index < parts.length; index++) this.emit(parts[index]);
      if (tree.kind === Kind.Group) this.add(Op.Save, tree.value * 2 + 1);
    }
  }

  private choose(options: Tree[]): void {
    const jumps: i32[] = [];
    for (let index = 0; index < options.length - 1; index++) {
      const fork = this.add(Op.Fork);
      this.emit(options[index]);
      jumps.push(this.add(Op.Jump));
      this.aim(fork, fork + Instruction.SIZE, false);
    }
    this.emit(options[options.length - 1]);
    while (jumps.length) this.at(jumps.pop()).a = this.code.length;
  }

  private repeat(tree: Tree, body: Tree): void {
    const endless = tree.most === ANY_NUMBER;
    const isRun = endless && body.kind === Kind.Set && !tree.lazy;
    // An endless loop tests at its end, so it holds the last of the copies that must match.
    const copies = endless && !isRun ? tree.least - 1 : tree.least;
    for (let count = 0; count < copies && this.parts <= MOST_PARTS; count++) this.emit(body);
    const forks: i32[] = [];
    if (isRun) this.add(Op.TakeAll, this.table(body));
    else if (endless) {
      if (tree.least === 0) forks.push(this.add(Op.Fork));
      const start = this.code.length;
      this.emit(body);
      this.aim(this.add(Op.Fork), start, tree.lazy);
    }
    for (let count = tree.least; count < tree.most && this.parts <= MOST_PARTS; count++) {
      forks.push(this.add(Op.Fork));
      this.emit(body);
    }
    for (let index = 0; index < forks.length; index++)
      this.aim(forks[index], forks[index] + Instruction.SIZE, tree.lazy);
  }

  /** The fork leads to `inside` and to what is emitted next, in that order unless it is lazy. */
  private aim(fork: i32, inside: i32, lazy: bool): void {
    this.at(fork).a = lazy ? this.code.length : inside;
    this.at(fork).b = lazy ? inside : this.code.length;
  }

  private add(op: Op, a: i32 = 0): i32 {
    const choice = op === Op.Fork || op === Op.TakeAll ? this.choices++ : 0;
    return this.code.put<i32>(op).put<i32>(a).put<i32>(0).put<i32>(choice).length - Instruction.SIZE;
  }

  at(offset: i32): Instruction {
    return changetype<Instruction>(this.code.start + offset);
  }

  private table(leaf: Tree): i32 {
    const set = <CharacterSet>leaf.set;
    if (this.tableOf.has(set)) return this.tableOf.get(set);
    const tables = this.tables;
    const start = tables.length;
    tables.fill(0, ASCII_SIZE + 4);
    for (let range = 0; range < set.size; range++) {
      for (let point = set.first(range); point <= min(set.last(range), ASCII_SIZE - 1); point++)
        store<u8>(tables.start + start + point, 1);
      if (set.last(range) >= ASCII_SIZE) tables.put<i32>(set.first(range)).put<i32>(set.last(range));
    }
    store<i32>(tables.start + start + ASCII_SIZE, (tables.length - start - ASCII_SIZE - 4) >> 3);
    this.tableOf.set(set, start);
    return start;
  }

  private markFirstBytes(tree: Tree): void {
    if (tree.kind === Kind.Set) {
      const offset = this.table(tree);
      const table = this.tables.start + offset;
      const marks = this.firstBytes.start;
      for (let byte = 0; byte < ASCII_SIZE; byte++) if (load<u8>(table + byte)) store<u8>(marks + byte, 1);
      if (load<i32>(table + ASCII_SIZE)) memory.fill(marks + 0xc0, 1, 0x40);
    }
    for (let index = 0; index < tree.parts.length; index++) {
      this.markFirstBytes(tree.parts[index]);
      if (tree.kind === Kind.Sequence && !canBeEmpty(tree.parts[index])) break;
    }
  }
}

function canBeEmpty(tree: Tree): bool {
  if (tree.kind === Kind.Set) return false;
  if (tree.kind === Kind.Repeat && tree.least === 0) return true;
  return tree.kind === Kind.Choice
    ? tree.parts.some((part: Tree) => canBeEmpty(part))
    : tree.parts.every((part: Tree) => canBeEmpty(part));
}

function isAnchored(tree: Tree): bool {
  if (tree.kind === Kind.Assertion) return tree.value === Assertion.TextStart;
  if (tree.kind === Kind.Choice) return tree.parts.every((part: Tree) => isAnchored(part));
  return tree.kind !== Kind.Repeat && tree.parts.length > 0 && isAnchored(tree.parts[0]);
}
