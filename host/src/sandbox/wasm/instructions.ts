// Steps over the instructions of a function body. Whatever is not known here is refused, so none goes uncounted.
import { EXCEPTIONS, GC } from "./module.ts";
import { Inadmissible, type Reader } from "./reader.ts";

export const OP = {
  unreachable: 0x00,
  block: 0x02,
  loop: 0x03,
  if: 0x04,
  else: 0x05,
  end: 0x0b,
  br: 0x0c,
  brIf: 0x0d,
  brTable: 0x0e,
  return: 0x0f,
  call: 0x10,
  callIndirect: 0x11,
  returnCall: 0x12,
  returnCallIndirect: 0x13,
  typedSelect: 0x1c,
  localGet: 0x20,
  localSet: 0x21,
  localTee: 0x22,
  globalGet: 0x23,
  globalSet: 0x24,
  memoryGrow: 0x40,
  i32Const: 0x41,
  i32LtS: 0x48,
  i32Sub: 0x6b,
  i32And: 0x71,
  i32Shl: 0x74,
  i32ShrU: 0x76,
  /** These two are no opcodes: each stands for the instructions whose work grows with their last operand. */
  bulkMemory: 0x100,
  bulkTable: 0x101,
};

const PREFIX = { gc: 0xfb, misc: 0xfc, vector: 0xfd, atomic: 0xfe };
/** `catch_all` needs no tag, and could catch the error that ends a call. */
const EXCEPTION_OPS = [0x06, 0x07, 0x08, 0x09, 0x0a, 0x18, 0x19, 0x1f];
const GC_OPS = [0x14, 0x15, 0xd3, 0xd4, 0xd5, 0xd6, PREFIX.gc];
const TYPED_REFERENCES = [0x63, 0x64];

/** From `memory.init` to `table.fill`: how many indexes follow, and what it counts as. */
const BULK: Record<number, [indexes: number, op: number]> = {
  8: [2, OP.bulkMemory],
  9: [1, PREFIX.misc],
  10: [2, OP.bulkMemory],
  11: [1, OP.bulkMemory],
  12: [2, OP.bulkTable],
  13: [1, PREFIX.misc],
  14: [2, OP.bulkTable],
  15: [1, OP.bulkTable],
  16: [1, PREFIX.misc],
  17: [1, OP.bulkTable],
};

/** Reads one instruction. The labels of a branch, or the function of a direct call, replace those in `targets`. */
export function readInstruction(reader: Reader, targets: number[]): number {
  const op = reader.byte();
  if (op >= 0x45 && op <= 0xc4) return op;
  if ((op >= OP.localGet && op <= 0x26) || (op >= 0x3f && op <= 0x42)) reader.number();
  else if (op >= 0x28 && op <= 0x3e) skipMemoryOperand(reader);
  else return readOther(op, reader, targets);
  return op;
}

function readOther(op: number, reader: Reader, targets: number[]): number {
  switch (op) {
    case OP.unreachable:
    case 0x01: // nop
    case OP.else:
    case OP.end:
    case OP.return:
    case 0x1a: // drop
    case 0x1b: // select
    case 0xd1: // ref.is_null
      return op;
    case OP.block:
    case OP.loop:
    case OP.if:
    case 0xd0: // ref.null
      skipType(reader);
      return op;
    case 0xd2: // ref.func
      reader.number();
      return op;
    case OP.br:
    case OP.brIf:
    case OP.brTable:
    case OP.call:
    case OP.returnCall:
      targets.length = 0;
      for (let more = op === OP.brTable ? reader.number() : 0; more >= 0; more--) targets.push(reader.number());
      return op;
    case OP.callIndirect:
    case OP.returnCallIndirect:
      reader.number();
      reader.number();
      return op;
    case OP.typedSelect:
      reader.list(() => skipType(reader));
      return op;
    case 0x43: // f32.const
    case 0x44: // f64.const
      reader.bytes(op === 0x43 ? 4 : 8);
      return op;
    case PREFIX.misc:
      return readMisc(reader);
    case PREFIX.vector:
      skipVector(reader);
      return op;
    case PREFIX.atomic:
      skipAtomic(reader);
      return op;
    default:
      if (EXCEPTION_OPS.includes(op)) throw new Inadmissible(EXCEPTIONS);
      throw GC_OPS.includes(op) ? new Inadmissible(GC) : unknown(op);
  }
}

export function skipType(reader: Reader): void {
  if (TYPED_REFERENCES.includes(reader.peek())) throw new Inadmissible(GC);
  reader.number();
}

function skipMemoryOperand(reader: Reader): void {
  const namesMemory = 0x40;
  if (reader.number() & namesMemory) reader.number();
  reader.number();
}

function readMisc(reader: Reader): number {
  const code = reader.number();
  if (code < 8) return PREFIX.misc;
  if (!BULK[code]) throw unknown(PREFIX.misc, code);
  const [indexes, op] = BULK[code];
  for (let index = 0; index < indexes; index++) reader.number();
  return op;
}

function skipVector(reader: Reader): void {
  const code = reader.number();
  const lastRelaxed = 0x113;
  if (code > lastRelaxed) throw unknown(PREFIX.vector, code);
  if (code <= 0x0b || (code >= 0x54 && code <= 0x5d)) skipMemoryOperand(reader);
  // A constant or a shuffle; then the instructions that name a lane.
  if (code === 0x0c || code === 0x0d) reader.bytes(16);
  else if ((code >= 0x15 && code <= 0x22) || (code >= 0x54 && code <= 0x5b)) reader.byte();
}

/** Memory is never shared, so the instructions that would wait trap instead. */
function skipAtomic(reader: Reader): void {
  const code = reader.number();
  const fence = 3;
  if (code > 0x4e || (code > fence && code < 0x10)) throw unknown(PREFIX.atomic, code);
  if (code === fence) reader.byte();
  else skipMemoryOperand(reader);
}

function unknown(...codes: number[]): Inadmissible {
  const spelled = codes.map((code) => `0x${code.toString(16)}`).join(" ");
  return new Inadmissible(`uses the instruction ${spelled}, which this host cannot count`);
}
