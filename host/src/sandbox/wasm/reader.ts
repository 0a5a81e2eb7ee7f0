/** Says why a file cannot be admitted. The message reads after "it": "uses shared memory". */
export class Inadmissible extends Error {}

export interface Section {
  id: number;
  body: Uint8Array;
  /** Where the body starts in the file. */
  offset: number;
}

export const PAGE_BYTES = 65_536;
export const CUSTOM_SECTION = 0;

const PREAMBLE_BYTES = 8;
const LONGEST_NAME = 512;
const MOST_ITEMS = 100_000;
const MOST_SECTIONS = 20_000;
// Names end up in generated JavaScript, so nothing that could end a string or comment is allowed.
const PLAIN_NAME = /^[\w$.:/@#|[\]+~-]*$/;
const decoder = new TextDecoder();

/** Reads the WebAssembly binary encoding, trusting nothing in it. */
export class Reader {
  position = 0;
  private readonly source: Uint8Array;

  constructor(source: Uint8Array) {
    this.source = source;
  }

  get done(): boolean {
    return this.position >= this.source.length;
  }

  peek(): number {
    if (this.done) throw new Inadmissible("is cut short or damaged");
    return this.source[this.position];
  }

  byte(): number {
    const byte = this.peek();
    this.position++;
    return byte;
  }

  /** An unsigned LEB128 number. */
  number(): number {
    let value = 0;
    for (let scale = 1; scale < 2 ** 70; scale *= 128) {
      const byte = this.byte();
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
    throw new Inadmissible("is damaged");
  }

  bytes(length: number): Uint8Array {
    if (length > this.source.length - this.position) throw new Inadmissible("is cut short or damaged");
    this.position += length;
    return this.source.subarray(this.position - length, this.position);
  }

  rest(): Uint8Array {
    return this.bytes(this.source.length - this.position);
  }

  text(): string {
    const length = this.number();
    if (length > LONGEST_NAME) throw new Inadmissible(`has a name of more than ${LONGEST_NAME} bytes`);
    return decoder.decode(this.bytes(length));
  }

  name(): string {
    const name = this.text();
    if (PLAIN_NAME.test(name)) return name;
    const allowed = "letters, digits and _ $ . : / @ # | [ ] + ~ -";
    throw new Inadmissible(`has the name ${JSON.stringify(name.slice(0, 80))}, but names may hold only ${allowed}`);
  }

  list<T>(item: () => T): T[] {
    const count = this.number();
    if (count > MOST_ITEMS) throw new Inadmissible(`has more than ${MOST_ITEMS} entries in one list`);
    return Array.from({ length: count }, item);
  }

  optional<T>(item: () => T): T | undefined {
    return this.byte() === 0 ? undefined : item();
  }
}

export function formatOf(bytes: Uint8Array): "module" | "component" | undefined {
  const preamble = Buffer.from(bytes.subarray(0, PREAMBLE_BYTES)).toString("hex");
  if (preamble === "0061736d01000000") return "module";
  return preamble === "0061736d0d000100" ? "component" : undefined;
}

/** The sections of a module or component. */
export function readSections(bytes: Uint8Array): Section[] {
  const reader = new Reader(bytes);
  reader.bytes(PREAMBLE_BYTES);
  const sections: Section[] = [];
  while (!reader.done) {
    if (sections.length === MOST_SECTIONS) throw new Inadmissible(`has more than ${MOST_SECTIONS} sections`);
    const id = reader.byte();
    const body = reader.bytes(reader.number());
    sections.push({ id, body, offset: reader.position - body.length });
  }
  return sections;
}

/** A file with the preamble of `original` and these sections. */
export function writeSections(original: Uint8Array, sections: Omit<Section, "offset">[]): Uint8Array<ArrayBuffer> {
  const parts = sections.flatMap(({ id, body }) => [Uint8Array.of(id, ...encodeNumber(body.length)), body]);
  return Buffer.concat([original.subarray(0, PREAMBLE_BYTES), ...parts]);
}

export function encodeNumber(value: number): number[] {
  return value < 0x80 ? [value] : [(value & 0x7f) | 0x80, ...encodeNumber(value >>> 7)];
}
