// Types, and values of them in the form that `toRows` gives. None is spelled by the code under test.
import fc from "fast-check";
import { parseType } from "../../host/src/batch/schema.ts";
import type { Field, Type } from "../../host/src/batch/types.ts";

export const SEEDED = { seed: 20_240_309 };

const SCALAR_TYPES = [
  ...["bool", "int32", "int64", "float32", "float64", "text", "bytes", "date", "time", "json"],
  ...["decimal(1,0)", "decimal(9,2)", "decimal(18,6)", "decimal(38,0)", "decimal(38,38)", "decimal(30,12)"],
  ...["timestamp(s)", "timestamp(ms)", "timestamp", "timestamp(ns)", "timestamp(us, UTC)", "timestamp(ns, UTC)"],
].map(parseType);

const EVERY_TYPE = [
  ...SCALAR_TYPES,
  ...["list<text>", "list<list<int64>>", "map<text, decimal(9,2)>", "map<int32, list<date>>"].map(parseType),
  parseType('struct<a: bool, "b c": struct<at: timestamp(ms, UTC), raw: bytes>, d: list<struct<e: json>>>'),
];

const text = fc.oneof(
  fc.string(),
  fc.string({ unit: "binary", maxLength: 6 }),
  fc.string({ unit: fc.constantFrom(...'a ,"\n\r\t\\é😀<&\0', "_x0041_"), maxLength: 70, size: "max" }),
);

export const anyType: fc.Arbitrary<Type> = fc.letrec<{ type: Type }>((tie) => ({
  type: fc.oneof(
    { maxDepth: 3 },
    { arbitrary: fc.constantFrom(...SCALAR_TYPES), weight: 4 },
    tie("type").map((item): Type => ({ kind: "list", item })),
    fc
      .tuple(fc.constantFrom("text", "int64", "date"), tie("type"))
      .map(([key, value]): Type => ({ kind: "map", key: parseType(key), value })),
    fc
      .array(tie("type"), { minLength: 1, maxLength: 3 })
      .map((types): Type => ({ kind: "struct", fields: types.map((type, at) => ({ name: `f ${at}`, type })) })),
  ),
})).type;

function fraction(nanos: number) {
  return `.${String(nanos).padStart(9, "0")}`.replace(/(000)+$/, "").replace(/\.$/, "");
}

function isoSeconds(first: string, last: string) {
  const range = { min: new Date(first), max: new Date(last), noInvalidDate: true };
  return fc.date(range).map((date) => date.toISOString().slice(0, 19));
}

function decimal(precision: number, scale: number) {
  const upTo = (digits: number) => fc.bigInt(1n - 10n ** BigInt(digits), 10n ** BigInt(digits) - 1n);
  return fc
    .integer({ min: 1, max: precision })
    .chain(upTo)
    .map((value) => {
      const digits = String(value < 0n ? -value : value).padStart(scale + 1, "0");
      return (value < 0n ? "-" : "") + (scale ? `${digits.slice(0, -scale)}.${digits.slice(-scale)}` : digits);
    });
}

function present(type: Type): fc.Arbitrary<unknown> {
  switch (type.kind) {
    case "bool":
      return fc.boolean();
    case "int32":
      return fc.integer();
    case "int64":
      return fc.oneof(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), fc.maxSafeInteger().map(BigInt), fc.nat().map(BigInt));
    case "float32":
      return fc.oneof(
        fc.float(),
        fc.integer().map((value) => Math.fround(value / 100)),
      );
    case "float64":
      return fc.oneof(
        fc.double(),
        fc.integer().map((value) => value / 1000),
      );
    case "decimal":
      return decimal(type.precision, type.scale);
    case "bytes":
      return fc.uint8Array();
    case "date":
      return isoSeconds("0001-01-01", "9999-12-31").map((iso) => iso.slice(0, 10));
    case "time":
      return fc
        .tuple(isoSeconds("1970-01-01", "1970-01-02"), fc.oneof(fc.constant(0), fc.nat(999_999_999)))
        .map(([iso, nanos]) => iso.slice(11) + fraction(nanos));
    case "timestamp": {
      const step = { s: 1e9, ms: 1e6, us: 1e3, ns: 1 }[type.unit];
      const modern = isoSeconds("1678-01-01", "2262-01-01");
      return fc
        .tuple(step === 1 ? modern : fc.oneof(modern, isoSeconds("0001-01-01", "9999-12-31")), fc.nat(1e9 / step - 1))
        .map(([iso, units]) => iso + fraction(units * step) + (type.zone ? "Z" : ""));
    }
    case "json":
      return fc.oneof(
        text,
        fc.integer(),
        fc.constantFrom(true, 228930314431312345n, [1, "a", null], { a: { b: 0.5 } }),
      );
    case "list":
      return fc.array(anyValue(type.item), { maxLength: 4 });
    case "map":
      return fc
        .array(fc.tuple(present(type.key), anyValue(type.value)), { maxLength: 3 })
        .map((entries) => new Map(entries));
    case "struct":
      return anyRecord(type.fields);
    default:
      return text;
  }
}

function anyValue(type: Type): fc.Arbitrary<unknown> {
  return fc.option(present(type), { freq: 6 });
}

function anyRecord(fields: readonly Field[]) {
  return fc.record(Object.fromEntries(fields.map(({ name, type }) => [name, anyValue(type)])), {
    noNullPrototype: true,
  });
}

export const anyColumn = anyType.chain((type) =>
  fc.record({ type: fc.constant(type), values: fc.array(anyValue(type), { maxLength: 40, size: "max" }) }),
);

function fieldsOf(types: readonly Type[]): Field[] {
  return types.map((type, index) => ({ name: `c${index}`, type }));
}

export const anyTable = fc.array(anyType, { minLength: 1, maxLength: 4 }).chain((types) => {
  const schema = fieldsOf(types);
  return fc.record({ schema: fc.constant(schema), rows: fc.array(anyRecord(schema), { maxLength: 20, size: "max" }) });
});

/** A column of each type. */
export function sampleTable(rows: number, types = EVERY_TYPE) {
  const schema = fieldsOf(types);
  return { schema, rows: fc.sample(anyRecord(schema), { ...SEEDED, numRuns: rows }) };
}
