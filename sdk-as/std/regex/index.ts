import { Text } from "../../values/text";
import { Writer } from "../../values/writer";
import { Answer, Automaton } from "./automaton";
import { Compiler } from "./compiler";
import { Matcher } from "./matcher";
import { PatternReader } from "./syntax";

const BACKSLASH = 0x5c;

/**
 * A regular expression in RE2's syntax, which matches in linear time. Make it while configuring and check `problem`.
 * Finish with one text before searching another, also with another `Regex`: all share their working memory.
 */
@final
export class Regex {
  /** What is wrong with the pattern, or empty. A wrong pattern matches nothing. */
  readonly problem: string;
  /** How many groups it captures. */
  readonly groups: i32;
  private matcher: Matcher;
  private program: Compiler;
  private anywhere: Automaton | null = null;
  private whole: Automaton | null = null;

  /** Flags: `i` for any letter case, `s` for `.` to match a line feed, `m` for `^` and `$` at each line, `l` for literal. */
  constructor(pattern: string, flags: string = "") {
    const reader = new PatternReader(pattern);
    const tree = reader.read(flags);
    const program = new Compiler();
    this.program = program;
    this.problem = reader.problem === "" && !program.compile(tree) ? "it is too large" : reader.problem;
    this.groups = reader.groups;
    this.matcher = new Matcher(program, reader.groups);
  }

  /** The last text was too long for this pattern's 32 MiB of working memory, so the answer about it means nothing. */
  get gaveUp(): bool {
    return this.matcher.gaveUp;
  }

  /** Finds the first match, of which `group` then tells. */
  find(text: Text): bool {
    this.matcher.begin(text.start, text.length);
    return this.problem.length === 0 && this.matcher.search(0, false);
  }

  /** After a match: finds the next in the same text. */
  findNext(): bool {
    const matcher = this.matcher;
    let from = this.end(0);
    // An empty match would be found again.
    if (from === this.start(0)) {
      if (from === matcher.length) return false;
      from += max(clz(~((<i32>load<u8>(matcher.start + from)) << 24)), 1);
    }
    return matcher.search(from, false);
  }

  /** Whether it matches anywhere. It is faster than `find`, and tells nothing of groups. */
  test(text: Text): bool {
    return this.decide(text, false);
  }

  /** Whether it matches the whole text. It tells nothing of groups. */
  matches(text: Text): bool {
    return this.decide(text, true);
  }

  /** The byte position where a group of the last match starts, or -1 if it took no part. Group 0 is the match. */
  @inline
  start(group: i32): i32 {
    return <u32>group <= <u32>this.groups ? load<i32>(this.matcher.bounds.start + group * 8) : -1;
  }

  @inline
  end(group: i32): i32 {
    return <u32>group <= <u32>this.groups ? load<i32>(this.matcher.bounds.start + group * 8, 4) : -1;
  }

  /** Empty if the group took no part. */
  group(group: i32 = 0): Text {
    const start = this.start(group);
    return Text.view(this.matcher.start + max(start, 0), this.end(group) - start);
  }

  /** What is wrong with a replacement, in which `\1` is a group and `\\` a backslash. Empty if nothing is. */
  checkReplacement(replacement: Text): string {
    for (let at = 0; at < replacement.length; at++) {
      if (replacement.byteAt(at) !== BACKSLASH) continue;
      const next = ++at < replacement.length ? <i32>replacement.byteAt(at) : 0;
      if (next === BACKSLASH) continue;
      if (<u32>(next - 0x30) > 9) return "in a replacement, a digit or a second `\\` must follow a `\\`";
      if (next - 0x30 > this.groups) return `the replacement names group ${next - 0x30}, which the pattern lacks`;
    }
    return "";
  }

  /** Writes the text with its first match replaced, or every match. */
  replace(text: Text, replacement: Text, every: bool, out: Writer): Writer {
    let done = 0;
    for (let found = this.find(text), first = true; found; found = every && this.findNext(), first = false) {
      // An empty match right after another is none.
      if (!first && this.end(0) === done) continue;
      out.copy(text.start + done, this.start(0) - done);
      done = this.end(0);
      for (let at = 0; at < replacement.length; at++) {
        const escaped = replacement.byteAt(at) === BACKSLASH && at + 1 < replacement.length;
        if (escaped) at++;
        const byte = replacement.byteAt(at);
        if (escaped && byte !== BACKSLASH) out.write(this.group(<i32>byte - 0x30));
        else out.byte(byte);
      }
    }
    return out.copy(text.start + done, text.length - done);
  }

  private decide(text: Text, whole: bool): bool {
    if (this.problem.length > 0) return false;
    if (whole && !this.whole) this.whole = new Automaton(this.program, true);
    if (!whole && !this.anywhere) this.anywhere = new Automaton(this.program, false);
    const answer = (<Automaton>(whole ? this.whole : this.anywhere)).test(text.start, text.length);
    this.matcher.gaveUp = false;
    if (answer !== Answer.Unknown) return answer === Answer.Yes;
    this.matcher.begin(text.start, text.length);
    return this.matcher.search(0, whole);
  }
}
