// Reads a pattern in RE2's syntax.
import { CharacterSet, LAST_CHARACTER } from "./character-set";

const MOST_REPEATS = 1000;
const DEEPEST_GROUP = 200;
const LONGEST_PATTERN = 20000;
const LINE_FEED = 10;
export const ANY_NUMBER = -1;

export enum Kind {
  Set,
  Sequence,
  Choice,
  Repeat,
  Group,
  Assertion,
}

export enum Assertion {
  TextStart,
  TextEnd,
  LineStart,
  LineEnd,
  WordEdge,
  NoWordEdge,
}

@final
export class Tree {
  set: CharacterSet | null = null;
  least: i32 = 0;
  most: i32 = 0;
  lazy: bool = false;

  constructor(
    readonly kind: Kind,
    readonly parts: Tree[] = [],
    /** A group's number, or an `Assertion`. */
    readonly value: i32 = 0,
  ) {}
}

/** As bits, in the order of their letters. */
const FLAG_LETTERS = "imsU";
enum Flag {
  AnyCase = 1,
  Lines = 2,
  DotAll = 4,
  Lazy = 8,
}

@final
export class PatternReader {
  /** The first thing that is wrong with the pattern. */
  problem: string = "";
  groups: i32 = 0;
  private at: i32 = 0;
  private flags: i32 = 0;

  constructor(private pattern: string) {}

  read(flags: string): Tree {
    for (let index = 0; index < FLAG_LETTERS.length; index++)
      this.flags |= i32(flags.includes(FLAG_LETTERS.charAt(index))) << index;
    if (this.pattern.length > LONGEST_PATTERN) this.refuse(`a pattern may have ${LONGEST_PATTERN} characters at most`);
    const tree = flags.includes("l") ? this.literalUpTo(this.pattern.length) : this.choice(0);
    if (!this.isDone) this.refuse("a `)` has no `(`");
    return tree;
  }

  private get isDone(): bool {
    return this.at >= this.pattern.length;
  }

  private choice(depth: i32): Tree {
    if (depth > DEEPEST_GROUP) return this.refuse(`groups may nest ${DEEPEST_GROUP} deep at most`);
    const options: Tree[] = [];
    do {
      const parts: Tree[] = [];
      while (!this.isDone && !this.sees("|") && !this.sees(")")) parts.push(this.repeated(this.atom(depth)));
      options.push(new Tree(Kind.Sequence, parts));
    } while (this.skip("|"));
    return options.length === 1 ? options[0] : new Tree(Kind.Choice, options);
  }

  private repeated(atom: Tree): Tree {
    const tree = new Tree(Kind.Repeat, [atom]);
    if (!this.count(tree)) return atom;
    tree.lazy = this.skip("?") !== this.has(Flag.Lazy);
    if (max(tree.least, tree.most) > MOST_REPEATS) return this.refuse(`a count may be ${MOST_REPEATS} at most`);
    if (tree.most !== ANY_NUMBER && tree.most < tree.least)
      return this.refuse("a count's range is the wrong way round");
    return tree;
  }

  /** Reads `*`, `+`, `?` or `{2,5}` into the tree. Any other brace stands for itself. */
  private count(tree: Tree): bool {
    const start = this.at;
    if (this.sees("*") || this.sees("+") || this.sees("?")) {
      tree.least = i32(this.sees("+"));
      tree.most = this.sees("?") ? 1 : ANY_NUMBER;
      this.at++;
      return true;
    }
    if (!this.skip("{")) return false;
    tree.least = this.number(10, 9);
    tree.most = this.skip(",") ? this.number(10, 9) : tree.least;
    if (tree.least >= 0 && this.skip("}")) return true;
    this.at = start;
    return false;
  }

  private atom(depth: i32): Tree {
    if (this.count(new Tree(Kind.Repeat))) return this.refuse("a `*`, `+`, `?` or count has nothing to repeat");
    if (this.skip("(")) return this.group(depth);
    if (this.skip("[")) return leaf(this.bracketed());
    if (this.skip(".")) return leaf(CharacterSet.of(this.has(Flag.DotAll) ? "" : "\n\n").negated());
    if (this.skip("^")) return assertion(this.has(Flag.Lines) ? Assertion.LineStart : Assertion.TextStart);
    if (this.skip("$")) return assertion(this.has(Flag.Lines) ? Assertion.LineEnd : Assertion.TextEnd);
    if (this.skip("\\A")) return assertion(Assertion.TextStart);
    if (this.skip("\\z")) return assertion(Assertion.TextEnd);
    if (this.skip("\\b")) return assertion(Assertion.WordEdge);
    if (this.skip("\\B")) return assertion(Assertion.NoWordEdge);
    if (this.skip("\\Q")) {
      const end = this.pattern.indexOf("\\E", this.at);
      const tree = this.literalUpTo(end < 0 ? this.pattern.length : end);
      this.skip("\\E");
      return tree;
    }
    const named = this.namedClass();
    return named ? leaf(named) : this.literal(this.character());
  }

  private group(depth: i32): Tree {
    const outer = this.flags;
    let number = 0;
    if (this.sees("?=") || this.sees("?!") || this.sees("?<=") || this.sees("?<!"))
      return this.refuse("there is no looking ahead or behind, which could take more than linear time");
    if (this.skip("?P<") || this.skip("?<")) {
      if (this.upTo(">") === "") return this.refuse("a group's name goes between `<` and `>`");
      number = ++this.groups;
    } else if (this.skip("?")) {
      for (let turnsOn = true; !this.sees(":") && !this.sees(")"); ) {
        if (turnsOn && this.skip("-")) turnsOn = false;
        const bit = this.isDone ? -1 : FLAG_LETTERS.indexOf(this.pattern.charAt(this.at++));
        if (bit < 0) return this.refuse("after `(?` come `:` or the flags i, m, s and U");
        this.flags = turnsOn ? this.flags | (1 << bit) : this.flags & ~(1 << bit);
      }
      // Flags alone hold to the end of the group around them.
      if (this.skip(")")) return new Tree(Kind.Sequence);
      this.at++;
    } else number = ++this.groups;
    const inner = this.choice(depth + 1);
    this.flags = outer;
    if (!this.skip(")")) return this.refuse("a `(` is never closed");
    return number ? new Tree(Kind.Group, [inner], number) : inner;
  }

  private bracketed(): CharacterSet {
    const negated = this.skip("^");
    const set = new CharacterSet();
    do {
      const named = this.namedClass(true);
      if (named) {
        set.addAll(named);
        continue;
      }
      const first = this.character();
      const last = !this.sees("-]") && this.skip("-") ? this.character() : first;
      if (last < first) this.refuse("a range of characters is the wrong way round");
      else set.addAll(this.cased(new CharacterSet().add(first, last)));
    } while (!this.isDone && !this.sees("]"));
    if (!this.skip("]")) this.refuse("a `[` is never closed");
    return negated ? set.negated() : set;
  }

  /** Reads `\d`, `\p{L}` or, between brackets, `[:alpha:]`, if that comes next. */
  private namedClass(bracketed: bool = false): CharacterSet | null {
    let set: CharacterSet | null = null;
    let negated = false;
    if (bracketed && this.pattern.includes(":]", this.at + 2) && this.skip("[:")) {
      negated = this.skip("^");
      set = CharacterSet.posix(this.upTo(":]"));
    } else {
      const index =
        this.sees("\\") && this.at + 1 < this.pattern.length
          ? "dswpDSWP".indexOf(this.pattern.charAt(this.at + 1))
          : -1;
      if (index < 0) return null;
      this.at += 2;
      negated = index > 3;
      if ((index & 3) < 3) set = CharacterSet.of(["09", "\t\n\f\r  ", "09AZ__az"][index & 3]);
      else if (!this.skip("{")) set = CharacterSet.category(this.pattern.charAt(this.at++));
      else {
        negated = negated !== this.skip("^");
        set = CharacterSet.category(this.upTo("}"));
      }
    }
    if (set) return negated ? this.cased(set).negated() : this.cased(set);
    this.refuse("a class is unknown. There are categories such as \\p{L} and \\p{Nd}, and [[:alpha:]] and the like");
    return new CharacterSet();
  }

  /** One character, which may be an escape. */
  private character(): i32 {
    if (!this.skip("\\")) return this.next();
    if (this.isDone) this.refuse("it ends in a `\\`");
    let point = -1;
    if (this.skip("x{")) {
      point = this.number(16, 7);
      if (!this.skip("}")) point = -1;
    } else if (this.skip("x")) {
      const start = this.at;
      point = this.number(16, 2);
      if (this.at < start + 2) point = -1;
    } else if (this.sees("0")) point = this.number(8, 3);
    else {
      const letter = this.next();
      const control = "aftnrv".indexOf(String.fromCodePoint(letter));
      if (<u32>(letter - 0x31) < 9) this.refuse("there are no back references, which could take more than linear time");
      if (control >= 0) point = "\x07\f\t\n\r\v".charCodeAt(control);
      else if (letter < 0x80 && <u32>((letter | 0x20) - 0x61) >= 26) point = letter;
    }
    if (<u32>point <= <u32>LAST_CHARACTER) return point;
    this.refuse("an escape is unknown. For a backslash itself, write two");
    return LINE_FEED;
  }

  private next(): i32 {
    const point = max(this.pattern.codePointAt(this.at), 0);
    this.at += point > 0xffff ? 2 : 1;
    return point;
  }

  /** -1 if there is no digit. */
  private number(base: i32, most: i32): i32 {
    let value = -1;
    for (; most > 0 && !this.isDone; most--, this.at++) {
      const digit = "0123456789abcdef".indexOf(this.pattern.charAt(this.at).toLowerCase());
      if (<u32>digit >= <u32>base) break;
      value = max(value, 0) * base + digit;
    }
    return value;
  }

  private literalUpTo(end: i32): Tree {
    const parts: Tree[] = [];
    while (this.at < end) parts.push(this.literal(this.next()));
    return new Tree(Kind.Sequence, parts);
  }

  private literal(point: i32): Tree {
    return leaf(this.cased(new CharacterSet().add(point, point)));
  }

  private cased(set: CharacterSet): CharacterSet {
    return this.has(Flag.AnyCase) ? set.inAnyCase() : set;
  }

  private has(flag: Flag): bool {
    return (this.flags & flag) !== 0;
  }

  /** Moves past a mark and returns what came before it. Empty if the mark never comes. */
  private upTo(mark: string): string {
    const start = this.at;
    const end = this.pattern.indexOf(mark, start);
    if (end < 0) return "";
    this.at = end + mark.length;
    return this.pattern.slice(start, end);
  }

  private sees(mark: string): bool {
    return !this.isDone && this.pattern.startsWith(mark, this.at);
  }

  private skip(mark: string): bool {
    const found = this.sees(mark);
    if (found) this.at += mark.length;
    return found;
  }

  /** Jumps to the end, so that every loop stops. */
  private refuse(problem: string): Tree {
    if (this.problem === "") this.problem = problem;
    this.at = this.pattern.length;
    return new Tree(Kind.Sequence);
  }
}

function leaf(set: CharacterSet): Tree {
  const tree = new Tree(Kind.Set);
  tree.set = set.merged();
  return tree;
}

function assertion(kind: Assertion): Tree {
  return new Tree(Kind.Assertion, [], kind);
}
