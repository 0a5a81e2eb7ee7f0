import fc from "fast-check";
import { pack, Unpackr, unpack } from "msgpackr";
import { describe, expect, test } from "vitest";
import {
  decodeDocument,
  encodeBatch,
  encodeDocument,
  packBatch,
  readColumns,
  readIndexes,
  unpackBatch,
} from "../../host/src/batch/codec.ts";
import { converter } from "../../host/src/batch/convert/index.ts";
import { parseType } from "../../host/src/batch/schema.ts";
import { columnFromValues, columnToValues } from "../../host/src/batch/values.ts";
import { materialize } from "../../host/src/support/lazy-bytes.ts";
import { anyColumn, SEEDED } from "./arbitraries.ts";

const NONE = new Uint8Array(0);
const ints = (...values: number[]) => new Uint8Array(Int32Array.from(values).buffer);
const hex = (text: string) => Buffer.from(text.replaceAll(" ", ""), "hex");
const buffersOf = (document: Uint8Array) => (decodeDocument(document) as { buffers: (Uint8Array | null)[] }).buffers;

function resultOrBadReply<Result>(read: () => Result) {
  try {
    return read();
  } catch (error) {
    expect(error).toHaveProperty("code", "bad-reply");
  }
}

describe("documents", () => {
  test("keep large integers as integers, and leave out undefined", () => {
    expect(Buffer.from(encodeDocument({ a: 2 ** 40, b: undefined }))).toEqual(hex("81 a161 d3 0000010000000000"));
    const value = { safe: 2 ** 53 - 1, id: 228930314431312345n, constructor: 1, toJSON: [0.5, null, "é"] };
    expect(decodeDocument(encodeDocument(value))).toEqual(value);
  });

  test.each([
    ["an extension", "d6ff 00000000", "extension"],
    ["a record definition", "d4 72 40 91 a161 01", "extension"],
    ["the unused byte", "c1", "extension"],
    ["a key that is not text", "81 01 01", "not text"],
    ["a count beyond the bytes", "dd 00100000", "ends too soon"],
    ["a huge count", "dd ffffffff", "more than"],
    ["a length beyond the bytes", "c6 7fffffff 00", "ends too soon"],
    ["trailing bytes", "01 01", "follow its end"],
    ["deep nesting", `${"91".repeat(100_000)}01`, "nests more than"],
  ])("with %s are refused", (_, bytes, message) => expect(() => decodeDocument(hex(bytes))).toThrow(message));

  test("cannot set a prototype", () => {
    const decoded = decodeDocument(hex(`81 a9 ${Buffer.from("__proto__").toString("hex")} 81 a161 01`));
    expect(Object.getPrototypeOf(decoded)).toBe(Object.prototype);
  });

  test("decode as a stock decoder does, or are a bad reply, whatever is done to their bytes", () => {
    const edits = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 3 });
    fc.assert(
      fc.property(fc.jsonValue(), edits, (value, changes) => {
        const bytes = encodeDocument(value);
        if (changes.length === 0)
          expect(decodeDocument(bytes)).toEqual(new Unpackr({ useRecords: false, int64AsType: "auto" }).unpack(bytes));
        for (const [at, byte] of changes) bytes[at % bytes.length] = byte;
        resultOrBadReply(() => decodeDocument(bytes));
      }),
      { ...SEEDED, numRuns: 3000 },
    );
  });
});

describe("batches", () => {
  test("of every type cross as aligned buffers that a stock decoder reads", () => {
    fc.assert(
      fc.property(anyColumn, ({ type, values }) => {
        const document = materialize(encodeBatch({ rows: values.length }, [columnFromValues(type, values)]));
        const { rows, buffers } = unpack(document);
        for (const buffer of buffers) if (buffer?.length) expect((buffer.byteOffset - document.byteOffset) % 8).toBe(0);
        expect(columnToValues(readColumns(buffers, [type], rows)[0])).toEqual(values);
      }),
      { ...SEEDED, numRuns: 200 },
    );
  });

  test("whose buffers are not aligned are copied", () => {
    const buffers = buffersOf(pack({ buffers: [NONE, new Uint8Array(Float64Array.of(1.5).buffer)] }));
    expect(columnToValues(readColumns(buffers, [parseType("float64")], 1)[0])).toEqual([1.5]);
  });

  test.each([
    ["int32", 2, [NONE, ints(1)], "4 bytes where 8"],
    ["int32", 1, [NONE], "fewer buffers"],
    ["int32", 1, [NONE, ints(1), NONE], "more buffers"],
    ["int32", 1, [NONE, "1234"], "not a bin"],
    ["int32", 1, [hex("0101"), ints(1)], "validity"],
    ["text", 1, [NONE, ints(1, 1), hex("61")], "start at 0"],
    ["text", 5, [NONE, ints(0, 2, 1, 2, 2, 2), hex("6162")], "never fall"],
    ["text", 3, [NONE, ints(0, 2 ** 31 - 1, -2, 2), hex("6162")], "never fall"],
    ["text", 1, [NONE, ints(0, 1), hex("ff")], "not UTF-8"],
    ["text", 2, [NONE, ints(0, 1, 2), hex("c3a9")], "inside a character"],
    ["json", 1, [NONE, ints(0, 3), Buffer.from("1,2")], "not JSON"],
    ["decimal(2,0)", 1, [NONE, ints(100, 0, 0, 0)], "over 2 digits"],
    ["decimal(38,0)", 1, [NONE, ints(0, 0, 0, -(2 ** 31))], "over 38 digits"],
    ["time", 1, [NONE, ints(-1, -1)], "within a day"],
    ["map<int32, int32>", 1, [NONE, ints(0, 1), hex("00"), ints(0), NONE, ints(0)], "null key"],
    ["list<struct<>>", 1, [NONE, ints(0, 2 ** 31 - 1), NONE], "more than"],
  ])("a bad %s column is refused (%#)", (type, rows, buffers, message) => {
    expect(() => readColumns(buffers, [parseType(type)], rows)).toThrow(message);
  });

  test("with damaged buffers are refused, or are safe to write as JSON", () => {
    const edits = fc.array(fc.tuple(fc.nat(), fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 3 });
    fc.assert(
      fc.property(anyColumn, edits, ({ type, values }, changes) => {
        const buffers = buffersOf(materialize(encodeBatch({}, [columnFromValues(type, values)])));
        const filled = buffers.filter((buffer) => buffer?.length);
        for (const [which, at, byte] of changes) {
          const buffer = filled[which % filled.length];
          if (buffer) buffer[at % buffer.length] = byte;
        }
        const columns = resultOrBadReply(() => readColumns(buffers, [type], values.length));
        if (!columns) return;
        const json = converter(type, { kind: "json" })(columns[0]).column;
        expect(readColumns(buffersOf(materialize(encodeBatch({}, [json]))), [json.type], json.length)).toHaveLength(1);
      }),
      { ...SEEDED, numRuns: 600 },
    );
  });

  test("lose the line breaks between JSON's tokens", () => {
    const [column] = readColumns([NONE, ints(0, 7), Buffer.from("[1,\r\n2]")], [parseType("json")], 1);
    expect(Buffer.from(column.values ?? NONE).toString()).toBe("[1,  2]");
  });

  test("may name only rows that there are", () => {
    expect([...readIndexes([null, ints(2, 0)], 2, 3)]).toEqual([2, 0]);
    expect(() => readIndexes([ints(3)], 1, 3)).toThrow("names row 3");
    expect(() => readIndexes([ints(-1)], 1, 3)).toThrow("names row -1");
  });

  test("keep styles, origin, paths and missing columns when packed and transferred", () => {
    const paths = { ...columnFromValues({ kind: "file" }, ["a.jpg", null]), styles: Uint8Array.of(0, 3) };
    const origin = { file: "in.csv", firstLine: 2 ** 33, lines: Int32Array.of(0, 5) };
    const packed = packBatch({ rows: 2, columns: [null, paths], origin });
    const batch = unpackBatch(structuredClone(packed, { transfer: [packed.buffer as ArrayBuffer] }));
    expect(batch).toEqual({ rows: 2, columns: [null, paths], origin });
  });
});
