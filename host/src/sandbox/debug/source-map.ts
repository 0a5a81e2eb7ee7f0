// The source map that an AssemblyScript build carries, for stack traces and for debuggers.
import { SourceMap, type SourceMapPayload } from "node:module";
import { type CoreModule, customSection } from "../wasm/module.ts";
import { CUSTOM_SECTION, encodeNumber, readSections, writeSections } from "../wasm/reader.ts";

const SECTION = "sluiceway:source-map";
const BASE_64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

const parsed = new WeakMap<CoreModule, SourceMap>();

/** `file:line` for an offset into the module. */
export function findSource(module: CoreModule, offset: number): string | undefined {
  const json = parsed.has(module) ? undefined : customSection(module, SECTION);
  if (json) {
    const { sources, mappings } = JSON.parse(Buffer.from(json).toString());
    parsed.set(module, new SourceMap({ version: 3, sources, mappings } as SourceMapPayload));
  }
  const entry = parsed.get(module)?.findEntry(0, offset);
  if (!entry || !("originalSource" in entry) || !entry.originalSource) return undefined;
  return `${entry.originalSource.replace(/^~lib\//, "")}:${entry.originalLine + 1}`;
}

/** Shows a debugger the sources, if the build kept their text. `shift` is how far capping has moved the code. */
export function withDebuggerMap(capped: Uint8Array, module: CoreModule, shift: number): Uint8Array {
  const section = customSection(module, SECTION);
  const json = section && Buffer.from(section.buffer, section.byteOffset, section.length);
  if (!json?.includes('"sourcesContent":')) return capped;
  // Each position counts from the one before, so one more at the front moves them all.
  const shifted = json.toString().replace('"mappings":"', `$&${encodeVlq(Math.abs(shift) * 2 + Number(shift < 0))},`);
  const texts = ["sourceMappingURL", `data:application/json;base64,${Buffer.from(shifted).toString("base64")}`];
  const [name, url] = texts.map((text) =>
    Buffer.concat([Uint8Array.from(encodeNumber(text.length)), Buffer.from(text)]),
  );
  const others = readSections(capped).filter(
    ({ id, body }) => id !== CUSTOM_SECTION || !name.equals(body.subarray(0, name.length)),
  );
  return writeSections(capped, [...others, { id: CUSTOM_SECTION, body: Buffer.concat([name, url]) }]);
}

function encodeVlq(value: number): string {
  return value < 32 ? BASE_64[value] : BASE_64[32 + (value & 31)] + encodeVlq(value >> 5);
}
