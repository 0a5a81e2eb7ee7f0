import { Session } from "node:inspector";
import { SourceMap } from "node:module";
import fc from "fast-check";
import { expect, test } from "vitest";
import { encodeDocument } from "../../host/src/batch/codec.ts";
import { demangle } from "../../host/src/sandbox/debug/demangle.ts";
import { findLine } from "../../host/src/sandbox/debug/dwarf.ts";
import { DEFAULT_LIMITS, loadFactory } from "../../host/src/sandbox/instance.ts";
import { loadComponent } from "../../host/src/sandbox/load.ts";
import { Inadmissible } from "../../host/src/sandbox/wasm/reader.ts";
import { buildAssemblyScript } from "../../host/src/toolkit/build.ts";

async function failureOn(rows, whenLoaded = () => {}, debug = true, fuel = undefined) {
  const { path } = await buildAssemblyScript(`${import.meta.dirname}/clumsy.as.ts`, { debug });
  const factory = await loadFactory(await loadComponent(path), { ...DEFAULT_LIMITS, fuel });
  const instance = factory.create({}, { step: "one", plugin: "clumsy" });
  const setup = { kind: "transform", step: "one", properties: {}, inputs: { in: [] }, preview: false, form: false };
  instance.call("lifecycle", "configure", encodeDocument(setup));
  instance.call("lifecycle", "open");
  whenLoaded();
  try {
    instance.call("transform", "process", 0, encodeDocument({ rows, buffers: [] }));
  } catch (error) {
    return error.problems[0];
  }
}

test.each([undefined, 1e9])("a trap shows the author's functions, files and lines, with %s fuel", async (fuel) => {
  const { message, detail } = await failureOn(0, undefined, true, fuel);
  expect(message).toContain("divide by zero");
  expect(detail.split("\n").slice(0, 2)).toEqual([
    "  at share (clumsy.as.ts:15)",
    "  at Clumsy#process (clumsy.as.ts:22)",
  ]);
});

test.each([
  ["an assertion", 3, "far too many rows", 12],
  ["a thrown error", 2, "too many rows", 13],
  ["a check inlined from the SDK", 1, "The position is outside the text.", 14],
])("%s shows the author's line in its message and its first frame, optimised or not", async (_, rows, words, line) => {
  for (const debug of [true, false]) {
    const { message, detail } = await failureOn(rows, undefined, debug);
    expect(message).toContain(`stopped: ${words} (clumsy.as.ts:${line})`);
    expect(detail.split("\n")[0]).toContain(`${debug ? "at share " : ""}(clumsy.as.ts:${line})`);
  }
});

test.each([undefined, 1e9])("a debugger gets the sources and a trap's line, with %s fuel", async (fuel) => {
  const session = new Session();
  const maps = new Map();
  const pauses = [];
  session.connect();
  session.on("Debugger.scriptParsed", ({ params }) => maps.set(params.scriptId, params.sourceMapURL));
  session.on("Debugger.paused", ({ params }) => pauses.push(params.callFrames[0].location));
  await failureOn(
    0,
    () => {
      session.post("Debugger.enable");
      session.post("Debugger.setPauseOnExceptions", { state: "all" });
    },
    true,
    fuel,
  );
  session.disconnect();

  const [{ scriptId, columnNumber }] = pauses;
  const map = JSON.parse(Buffer.from(maps.get(scriptId).split(",")[1], "base64").toString());
  const { originalSource, originalLine } = new SourceMap(map).findEntry(0, columnNumber);
  expect(map.sourcesContent[map.sources.indexOf(originalSource)].split("\n")[originalLine]).toContain("total / rows");
});

test.each([
  ["geo.wasm._ZN3geo6lookup17h0123456789abcdefE", "geo::lookup"],
  [
    "_ZN43_$LT$geo..Geo$u20$as$u20$sdk..Transform$GT$7process17h0123456789abcdefE",
    "<geo::Geo as sdk::Transform>::process",
  ],
  ["_RNvXs_Cs1a_3geoNtB4_3GeoNtCs2b_3sdk9Transform7process", "<geo::Geo as sdk::Transform>::process"],
  ["_RNCINvC3geo4findRShE0B4_", "geo::find::{closure}"],
  ["_RNvB_4loop", "_RNvB_4loop"],
  ["geo[0123456789abcdef]::lookup", "geo::lookup"],
  ["~lib/array/Array<~lib/string/String>#__get", "Array<String>#__get"],
])("%s is shown as %s", (name, shown) => {
  expect(demangle(name)).toBe(shown);
});

const sized = (bytes) => [bytes.length, 0, 0, 0, ...bytes];
const HEADER = [
  1,
  1,
  1,
  0xfb,
  14,
  13,
  0,
  1,
  1,
  1,
  1,
  0,
  0,
  0,
  1,
  0,
  0,
  1,
  ...Buffer.from("src\0\0lib.rs\0"),
  1,
  0,
  0,
  0,
];
// Address 100 is line 10; four bytes on is line 12; ten more, line 3; the sequence ends at 120.
const PROGRAM = [0, 5, 2, 100, 0, 0, 0, 3, 9, 1, 13 + 4 * 14 + 7, 2, 10, 3, 0x77, 1, 2, 6, 0, 1, 1];
const TABLE = Uint8Array.from(sized([4, 0, ...sized(HEADER), ...PROGRAM]));

test("a DWARF table gives the line that holds an address", () => {
  const lines = [99, 100, 103, 104, 119, 120].map((address) => findLine(TABLE, address));
  expect(lines).toEqual([undefined, "src/lib.rs:10", "src/lib.rs:10", "src/lib.rs:12", "src/lib.rs:3", undefined]);
});

test("a damaged DWARF table is read to an end or refused", () => {
  const edits = fc.array(fc.tuple(fc.nat(TABLE.length - 1), fc.nat(255)), { maxLength: 4 });
  fc.assert(
    fc.property(edits, (changes) => {
      try {
        findLine(
          changes.reduce((table, [at, byte]) => table.with(at, byte), TABLE),
          104,
        );
        return true;
      } catch (error) {
        return error instanceof Inadmissible;
      }
    }),
    { seed: 1, numRuns: 2000 },
  );
});
