// Looks an address up in a DWARF line table, versions 2 to 4 (section 6.2 of the DWARF 4 standard).
import { Reader } from "../wasm/reader.ts";

const OPCODE = { extended: 0, copy: 1, advance: 2, advanceLine: 3, setFile: 4, constantAdvance: 8, fixedAdvance: 9 };
const EXTENDED = { endSequence: 1, setAddress: 2 };

interface Header {
  lineBase: number;
  lineRange: number;
  /** For each standard opcode from 1, how many operands it has. */
  operands: Uint8Array;
  files: string[];
}

interface Row {
  address: number;
  file: number;
  line: number;
}

/** `file:line` for an offset into the code section. */
export function findLine(section: Uint8Array, address: number): string | undefined {
  const units = new Reader(section);
  while (!units.done) {
    const unit = new Reader(units.bytes(fixed(units, 4)));
    const version = fixed(unit, 2);
    if (version > 4) continue;
    const header = readHeader(new Reader(unit.bytes(fixed(unit, 4))), version);
    const row = findRow(unit, header, address);
    if (row) return `${header.files[row.file - 1]}${row.line > 0 ? `:${row.line}` : ""}`;
  }
  return undefined;
}

function readHeader(reader: Reader, version: number): Header {
  // Instruction lengths are always 1 in Wasm, and whether a row starts a statement does not matter here.
  reader.bytes(version === 4 ? 3 : 2);
  const lineBase = (reader.byte() << 24) >> 24;
  const lineRange = reader.byte();
  const operands = reader.bytes(Math.max(0, reader.byte() - 1));
  const folders = [""];
  while (reader.peek() !== 0) folders.push(`${terminatedText(reader)}/`);
  reader.byte();
  const files: string[] = [];
  while (reader.peek() !== 0) {
    const [name, folder] = [terminatedText(reader), reader.number(), reader.number(), reader.number()];
    files.push((folders[folder] ?? "") + name);
  }
  return { lineBase, lineRange, operands, files };
}

/** Runs the unit's program until a row lies past `address`; the row before it holds that address. */
function findRow(reader: Reader, { lineBase, lineRange, operands }: Header, address: number): Row | undefined {
  const firstSpecial = operands.length + 1;
  let row: Row = { address: 0, file: 1, line: 1 };
  let previous: Row | undefined;
  while (!reader.done) {
    const opcode = reader.byte();
    let ends = false;
    if (opcode >= firstSpecial) {
      row.address += Math.floor((opcode - firstSpecial) / lineRange);
      row.line += lineBase + ((opcode - firstSpecial) % lineRange);
    } else if (opcode === OPCODE.extended) {
      const extended = new Reader(reader.bytes(reader.number()));
      const form = extended.byte();
      if (form === EXTENDED.setAddress) row.address = fixed(extended, 4);
      ends = form === EXTENDED.endSequence;
    } else if (opcode === OPCODE.advance) row.address += reader.number();
    else if (opcode === OPCODE.advanceLine) row.line += signed(reader);
    else if (opcode === OPCODE.setFile) row.file = reader.number();
    else if (opcode === OPCODE.constantAdvance) row.address += Math.floor((255 - firstSpecial) / lineRange);
    else if (opcode === OPCODE.fixedAdvance) row.address += fixed(reader, 2);
    else for (let left = operands[opcode - 1]; left > 0; left--) reader.number();

    if (opcode < firstSpecial && opcode !== OPCODE.copy && !ends) continue;
    if (previous && previous.address <= address && address < row.address) return previous;
    previous = ends ? undefined : { ...row };
    if (ends) row = { address: 0, file: 1, line: 1 };
  }
  return undefined;
}

function fixed(reader: Reader, width: number): number {
  return reader.bytes(width).reduceRight((value, byte) => value * 256 + byte, 0);
}

function signed(reader: Reader): number {
  const start = reader.position;
  const value = reader.number();
  const range = 128 ** (reader.position - start);
  return value < range / 2 ? value : value - range;
}

function terminatedText(reader: Reader): string {
  const bytes: number[] = [];
  for (let byte = reader.byte(); byte !== 0; byte = reader.byte()) bytes.push(byte);
  return Buffer.from(bytes).toString();
}
