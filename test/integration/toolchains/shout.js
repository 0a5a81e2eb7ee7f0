// A transform in plain JavaScript, written against wit/ and docs/contract.md with no SDK.
import { Packr, unpack } from "msgpackr";

const packr = new Packr({ useRecords: false });
// The bindings take a whole array, not a view of the packer's buffer.
const pack = (value) => new Uint8Array(packr.pack(value));
const nothing = () => undefined;

export const lifecycle = {
  describe: () =>
    pack({
      name: "shout",
      version: "1.0.0",
      description: "Writes a column in capitals.",
      kinds: { transform: { properties: [{ name: "column", kind: "column", required: true }] } },
    }),
  configure(setup) {
    const { column } = unpack(setup).properties;
    const text = { kind: "text" };
    return pack({
      mode: "stateless",
      needs: { in: [{ column, as: text }] },
      outputs: { out: { input: "in", columns: [{ name: column, type: text }] } },
    });
  },
  change: () => pack({}),
  snapshot: () => new Uint8Array(0),
  open: nothing,
  gather: nothing,
  gathered: nothing,
  flush: nothing,
  restore: nothing,
  close: nothing,
};

export const transform = {
  process(_input, batch) {
    // The bindings' arrays belong to another realm, where msgpackr does not recognise them.
    const { rows, buffers } = unpack(new Uint8Array(batch));
    const [validity, offsets, text] = buffers.filter((buffer) => buffer !== null);
    // Between them these use WASI's standard output, clocks and randomness.
    console.log(`shouting ${rows} rows`, Date.now() > 0, performance.now() >= 0, crypto.randomUUID().length);
    const capitals = text.map((byte) => (byte >= 97 && byte <= 122 ? byte - 32 : byte));
    return pack({ outputs: [{ rows, buffers: [validity, offsets, capitals] }] });
  },
  drain: nothing,
  merge: nothing,
  finish: nothing,
};
