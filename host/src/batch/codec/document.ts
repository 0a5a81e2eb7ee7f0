// These entry points leave out msgpackr's native add-on, which is slow to load and reads untrusted bytes in C++.
import { Packr } from "msgpackr/pack";
import { Unpackr } from "msgpackr/unpack";
import { runError, type SluicewayError } from "../../support/errors.ts";
import { asBytes } from "../layout.ts";

const DEEPEST_DOCUMENT = 128;
const MOST_VALUES = 4_000_000;

const packer = new Packr({ useRecords: false });
const unpacker = new Unpackr({ useRecords: false, mapsAsObjects: true, int64AsType: "auto", structuredClone: false });

export function badReply(what: string): SluicewayError {
  return runError("bad-reply", `The plugin's reply is not valid: ${what}. Report this to the plugin's author.`);
}

/** Keys whose value is `undefined` are left out. */
export function encodeDocument(value: unknown): Uint8Array {
  return new Uint8Array(encodeShared(value));
}

/** The result is a view of memory that other documents share. */
export function encodeShared(value: unknown): Uint8Array {
  return packer.pack(portable(value));
}

/** msgpackr would write `undefined` as an extension, a large integer as a float, and obey a key named `toJSON`. */
function portable(value: unknown): unknown {
  if (typeof value === "number") return value !== (value | 0) && Number.isSafeInteger(value) ? BigInt(value) : value;
  if (typeof value !== "object" || value === null || value instanceof Uint8Array) return value ?? null;
  if (Array.isArray(value)) return value.map(portable);
  const map = new Map<string, unknown>();
  for (const [key, item] of Object.entries(value)) if (item !== undefined) map.set(key, portable(item));
  return map;
}

/** Decodes untrusted bytes. A `bin` is a view of them; a 64-bit integer is a number where that is exact. */
export function decodeDocument(bytes: Uint8Array): unknown {
  checkStructure(bytes);
  return decodeTrusted(bytes);
}

export function decodeTrusted(bytes: Uint8Array): unknown {
  // A view of its own, because msgpackr adds a property to what it is given.
  return unpacker.unpack(asBytes(bytes));
}

// By first byte from 0xc0: the bytes of a length or count that follow, and those of a number. Others are extensions.
const SIZE_BYTES = [0, -1, 0, 0, 1, 2, 4, -1, -1, -1, ...Array(10).fill(0), ...Array(5).fill(-1), 1, 2, 4, 2, 4, 2, 4];
const NUMBER_BYTES = [...Array(10).fill(0), 4, 8, 1, 2, 4, 8, 1, 2, 4, 8, ...Array(12).fill(0)];

/** msgpackr cannot turn its extensions off or bound its depth, so it sees only what has passed this walk. */
function checkStructure(bytes: Uint8Array): void {
  const outer: { left: number; inMap: boolean }[] = [];
  let left = 1;
  let inMap = false;
  let at = 0;
  let values = 0;
  while (left > 0) {
    if (at >= bytes.length) throw badReply("its MessagePack ends too soon");
    const tag = bytes[at++];
    const isText = (tag >= 0xa0 && tag < 0xc0) || (tag >= 0xd9 && tag <= 0xdb);
    if (inMap && left % 2 === 0 && !isText) throw badReply("a map has a key that is not text");
    left--;

    let size = tag >= 0x80 && tag < 0xc0 ? tag & (isText ? 31 : 15) : 0;
    if (tag >= 0xc0 && tag < 0xe0) {
      const sizeBytes: number = SIZE_BYTES[tag - 0xc0];
      if (sizeBytes < 0) throw badReply("it uses a MessagePack extension");
      if (at + sizeBytes > bytes.length) throw badReply("its MessagePack ends too soon");
      for (let index = 0; index < sizeBytes; index++) size = size * 256 + bytes[at++];
      at += NUMBER_BYTES[tag - 0xc0];
    }

    const isMap = (tag >= 0x80 && tag < 0x90) || tag === 0xde || tag === 0xdf;
    if (isMap || (tag >= 0x90 && tag < 0xa0) || tag === 0xdc || tag === 0xdd) {
      outer.push({ left, inMap });
      left = isMap ? size * 2 : size;
      inMap = isMap;
      values += left;
      if (outer.length > DEEPEST_DOCUMENT) throw badReply(`it nests more than ${DEEPEST_DOCUMENT} deep`);
      if (values > MOST_VALUES) throw badReply(`it has more than ${MOST_VALUES} values`);
    } else {
      at += size;
    }
    while (left === 0 && outer.length > 0) ({ left, inMap } = outer.pop() ?? { left, inMap });
  }
  if (at !== bytes.length) throw badReply(at > bytes.length ? "its MessagePack ends too soon" : "bytes follow its end");
}
