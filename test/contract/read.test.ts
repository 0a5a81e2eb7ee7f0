import fc from "fast-check";
import { expect, test } from "vitest";
import { encodeDocument } from "../../host/src/batch/codec.ts";
import { readChanges, readLayout, readManifest, readReply, readShape } from "../../host/src/contract/read.ts";
import { SluicewayError } from "../../host/src/support/errors.ts";
import { misstated } from "../fuzz/mutate.ts";

const text = { kind: "text" };
const bytes = Uint8Array.of(1, 2);
const manifest = {
  name: "geocode",
  version: "1.2.0-rc.1",
  description: "Finds places.",
  help: "https://example.com/geocode",
  settings: [{ name: "api-key", kind: "secret", required: true }],
  requests: { http: [{ origin: "https://example.com", methods: ["GET"] }], env: [{ name: "REGION", optional: true }] },
  kinds: {
    transform: {
      properties: [
        { name: "types", kind: "map", value: { kind: "text" }, every: true },
        { name: "column", kind: "column", many: true, required: true },
        { name: "rules", kind: "list", item: { kind: "record", fields: [{ name: "to", kind: "number", min: "0.5" }] } },
      ],
      outputs: [{ name: "out" }, { name: "rest", optional: true }],
    },
    function: { functions: [{ name: "title_case", arguments: [{ kind: "number" }], returns: text }] },
  },
};
const shape = {
  mode: "stateless",
  needs: { in: [{ column: "a.b", as: { kind: "number" } }] },
  outputs: { out: { input: "in", columns: [{ name: "at", type: { kind: "timestamp", unit: "ms", zone: "UTC" } }] } },
  form: { column: { choices: [{ value: "a" }], default: ["a"] } },
};
const layout = {
  columns: [{ name: "a", type: text, untyped: true }],
  state: bytes,
  access: "split",
  found: { delimiter: ";" },
};
const reply = {
  outputs: [{ rows: 2, buffers: [null, bytes], styles: { constructor: bytes } }],
  errors: [{ row: 1, code: "bad-row", message: "No." }],
};
const DOCUMENTS = [
  ["manifest", readManifest, manifest],
  ["shape", readShape, shape],
  ["layout", readLayout, layout],
  ["changes", readChanges, { column: null, keep: 4 }],
  ["reply", readReply, reply],
];

test.each(DOCUMENTS)("a valid %s is read as it was written", (_, read, document) => {
  expect(JSON.stringify(read(encodeDocument(document)), sorted)).toBe(JSON.stringify(document, sorted));
});

function sorted(_, value) {
  if (value instanceof Uint8Array) return [...value];
  return value && Object.getPrototypeOf(value) === Object.prototype ? Object.entries(value).sort().flat() : value;
}

test("a nil is an absent key, and an unknown key is dropped", () => {
  expect(readShape(encodeDocument({ mode: null, later: 1, complete: true }))).toStrictEqual({ complete: true });
});

test("a layout that asks for more needs nothing else", () => {
  expect(readLayout(encodeDocument({ more: true })).more).toBe(true);
});

const making = (...types) => ({ outputs: { out: { columns: types.map((type) => ({ name: "a", type })) } } });
const nested = (depth) => (depth === 0 ? text : { kind: "list", item: nested(depth - 1) });

test.each([
  [readManifest, [], "it must be a map"],
  [readManifest, { ...manifest, name: undefined }, "name is missing"],
  [readManifest, { ...manifest, name: "../up" }, "name must be a name of letters"],
  [readManifest, { ...manifest, version: "1" }, "version must be a version such as 1.0.0"],
  [readManifest, { ...manifest, help: "javascript:void(0)" }, "help must be an http or https link"],
  [readManifest, { ...manifest, icon: "x".repeat(70_000) }, "icon must be of length <=65536"],
  [readManifest, { ...manifest, kinds: { source: { outputs: [{ name: "errors" }] } } }, "the host adds those"],
  [readManifest, { ...manifest, kinds: { sink: { properties: [{ name: "a", kind: "date" }] } } }, "properties.0.kind"],
  [readShape, making(text, text), "no name occurs twice"],
  [readShape, making({ kind: "file" }), "file and number only as a need"],
  [readShape, making({ kind: "decimal", precision: 2, scale: 3 }), "no greater than the precision"],
  [readShape, making(nested(40)), "at most 32 deep"],
  [readLayout, { ...layout, start: -1 }, "start must be >=0"],
  [readReply, { outputs: [{ rows: 1.5 }] }, "outputs.0.rows must be integer"],
  [readReply, { outputs: [{ rows: 2 ** 30 }] }, "outputs.0.rows must be <="],
  [readReply, { outputs: [{ rows: 1, styles: { a: Uint8Array.of(9) } }] }, "styles below 5"],
])("a wrong document is refused by its path (%#)", (read, document, message) => {
  expect(() => read(encodeDocument(document))).toThrow(message);
});

test("an error never quotes the value that it refuses", () => {
  const card = "4111111111111111";
  expect(() => readReply(encodeDocument({ skipped: card }))).toThrow(
    expect.objectContaining({ message: expect.not.stringContaining(card) }),
  );
});

test.each(DOCUMENTS)("any value in any place of a %s is read or refused as a bad reply", (_, read, document) => {
  fc.assert(
    fc.property(misstated(document), (wrong) => {
      try {
        read(encodeDocument(wrong));
        return true;
      } catch (error) {
        return error instanceof SluicewayError && error.code === "bad-reply";
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});
