// Tells whether a short ASCII text has a match, with one look-up a byte. Its states are sets of instructions, and each
// is worked out when a text first leads to it.
import { Writer } from "../../values/writer";
import { ASCII_SIZE, Compiler, Instruction, Op } from "./compiler";
import { Assertion } from "./syntax";

// Within these the matcher never gives up, so it makes no difference which of the two answers.
const MOST_INSTRUCTIONS = 500;
const LONGEST_TEXT = 1024;
const MOST_STATES = 200;

export enum Answer {
  /** The matcher has to be asked. */
  Unknown,
  Yes,
  No,
}

/** An entry of the table is an `Answer`, or a state's number from here on. */
const FIRST_STATE = 3;

@final
export class Automaton {
  /** For each state, an entry for each ASCII character. */
  private table: Writer = new Writer();
  private states: i32[][] = [];
  private numbers: Map<string, i32> = new Map<string, i32>();
  /** For each state, whether a text that ends there has a match. */
  private accepts: bool[] = [];
  private first: i32 = Answer.Unknown;

  /** With `whole`, the match must be all of the text. */
  constructor(
    private program: Compiler,
    private whole: bool,
  ) {
    let isPlain = program.code.length <= MOST_INSTRUCTIONS * Instruction.SIZE;
    for (let at = 0; isPlain && at < program.code.length; at += Instruction.SIZE)
      isPlain = program.at(at).op !== Op.Assert || program.at(at).a <= Assertion.TextEnd;
    if (isPlain) this.first = this.entryFor(this.follow(0, [], true, false));
  }

  test(start: usize, length: i32): Answer {
    if (length === 0 || length > LONGEST_TEXT) return Answer.Unknown;
    let entry = this.first;
    let table = this.table.start - FIRST_STATE * ASCII_SIZE;
    for (let at = start, end = start + length; at < end && entry >= FIRST_STATE; at++) {
      const byte = <i32>load<i8>(at);
      if (byte < 0) return Answer.Unknown;
      const next = <i32>load<u8>(table + entry * ASCII_SIZE + byte);
      if (next !== Answer.Unknown) entry = next;
      else {
        entry = this.learn(entry - FIRST_STATE, byte);
        table = this.table.start - FIRST_STATE * ASCII_SIZE;
      }
    }
    return entry < FIRST_STATE ? entry : this.accepts[entry - FIRST_STATE] ? Answer.Yes : Answer.No;
  }

  private learn(state: i32, byte: i32): i32 {
    if (this.states.length >= MOST_STATES) return Answer.Unknown;
    const places = this.states[state];
    const reached: i32[] = [];
    for (let index = 0; index < places.length; index++) {
      const instruction = this.program.at(places[index]);
      const takes = instruction.op === Op.Take || instruction.op === Op.TakeAll;
      if (!takes || !load<u8>(this.program.tables.start + instruction.a + byte)) continue;
      this.follow(places[index] + (instruction.op === Op.Take ? Instruction.SIZE : 0), reached, false, false);
    }
    // A match may also start at the next character.
    if (!this.whole && !this.program.anchored) this.follow(0, reached, false, false);
    const entry = this.entryFor(reached);
    store<u8>(this.table.start + state * ASCII_SIZE + byte, entry);
    return entry;
  }

  private entryFor(places: i32[]): i32 {
    const match = this.program.code.length - Instruction.SIZE;
    if (places.length === 0) return Answer.No;
    if (!this.whole && places.includes(match)) return Answer.Yes;
    const key = places.sort().join(",");
    if (this.numbers.has(key)) return this.numbers.get(key);
    const atEnd: i32[] = [];
    for (let index = 0; index < places.length; index++) this.follow(places[index], atEnd, false, true);
    this.accepts.push(atEnd.includes(match));
    this.table.fill(<u8>Answer.Unknown, ASCII_SIZE);
    this.numbers.set(key, FIRST_STATE + this.states.length);
    return FIRST_STATE + this.states.push(places) - 1;
  }

  /** Adds this instruction, and all that it leads to without taking a character. */
  private follow(place: i32, reached: i32[], atStart: bool, atEnd: bool): i32[] {
    if (reached.includes(place)) return reached;
    reached.push(place);
    const instruction = this.program.at(place);
    const op = instruction.op;
    if (op === Op.Fork) this.follow(instruction.b, reached, atStart, atEnd);
    if (op === Op.Fork || op === Op.Jump) return this.follow(instruction.a, reached, atStart, atEnd);
    const holds = op === Op.Assert && (instruction.a === Assertion.TextStart ? atStart : atEnd);
    const passes = holds || op === Op.Save || op === Op.TakeAll;
    return passes ? this.follow(place + Instruction.SIZE, reached, atStart, atEnd) : reached;
  }
}
