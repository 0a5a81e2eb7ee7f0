// The source map that an AssemblyScript build carries, for stack traces and for debuggers.
import { SourceMap, type SourceMapPayload } from "node:module";
import { type CoreModule, customSection } from "../wasm/module.ts";
import { CUSTOM_SECTION, encodeNumber, readSections, writeSections } from "../wasm/reader.ts";

export const SOURCE_MAP = "sluiceway:source-map";
const BASE_64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

const parsed = new WeakMap<CoreModule, SourceMap>();

/** `file:line` for an offset into the module. */
export function findSource(module: CoreModule, offset: number): string | undefined {
  const json = parsed.has(module) ? undefined : customSection(module, SOURCE_MAP);
  if (json) {
    const { sources, mappings } = JSON.parse(Buffer.from(json).toString());
    parsed.set(module, new SourceMap({ version: 3, sources, mappings } as SourceMapPayload));
  }
  const entry = parsed.get(module)?.findEntry(0, offset);
  if (!entry || !("originalSource" in entry) || !entry.originalSource) return undefined;
  return `${entry.originalSource.replace(/^~lib\//, "")}:${entry.originalLine + 1}`;
}

/** Whether the build kept the text of its sources. */
export function hasSources(module: CoreModule): boolean {
  const section = customSection(module, SOURCE_MAP);
  return !!section && Buffer.from(section.buffer, section.byteOffset, section.length).includes('"sourcesContent":');
}

/** Shows a debugger the sources. `moved` says where an offset of the original module is in `capped`. */
export function withDebuggerMap(capped: Uint8Array, module: CoreModule, moved: (offset: number) => number): Uint8Array {
  let [from, to] = [0, 0];
  // A module is one line, on which each segment starts with its distance from the one before.
  const move = (distance: string): string => {
    const before = to;
    from += decodeVlq(distance);
    to = Math.max(to, moved(from));
    return encodeVlq(2 * (to - before));
  };
  const shifted = Buffer.from(customSection(module, SOURCE_MAP) ?? [])
    .toString()
    .replace(/(?<="mappings":")[^"]*/, (mappings) => mappings.replace(/(?<=^|,)[g-z\d+/]*[A-Za-f]/g, move));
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

function decodeVlq(digits: string): number {
  return [...digits].reduceRight((value, digit) => value * 32 + (BASE_64.indexOf(digit) & 31), 0) >> 1;
}
