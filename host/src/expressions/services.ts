// What the host does for a plugin in the middle of a call, so that no plugin needs conversions or zone rules of its own.
import { readCall, writeResult } from "../batch/codec/call.ts";
import type { Failure } from "../batch/convert/conversion.ts";
import { type Convert, type ConvertOptions, converter } from "../batch/convert/index.ts";
import { findZone, type Zone } from "../batch/convert/zone.ts";
import { allocateInts, asBigInts, asBuffer, asBytes, valuesOf } from "../batch/layout.ts";
import type { Column, Type } from "../batch/types.ts";
import type { CallFunction } from "../capabilities/imports/calls.ts";
import { SluicewayError } from "../support/errors.ts";

const CONVERT = "sluiceway:convert:";
const ZONE = "sluiceway:zone";
const MOST_ROWS = 1 << 16;
const DAY = 86_400;
/** The seconds that one answer about a zone covers, as in sdk-as/std/zone.ts. */
const SPAN = 2 ** 22;
const LONGEST_ZONE_NAME = 64;

/** A conversion that the plan allows the evaluator to ask for, by its index. */
export interface PlannedConversion {
  from: Type;
  to: Type;
  options: ConvertOptions;
}

/** Answers the calls that are meant for the host, and passes on the others. */
export function withServices(conversions: readonly PlannedConversion[], others: CallFunction): CallFunction {
  const converters: Convert[] = [];
  return (name, phase, batch) => {
    if (name === ZONE) return writeResult(zoneOffsets(readCall(batch, [{ kind: "text" }, { kind: "int64" }], 1, 1)));
    const index = name.startsWith(CONVERT) ? Number(name.slice(CONVERT.length)) : -1;
    if (!conversions[index]) return others(name, phase, batch);
    const { from, to, options } = conversions[index];
    converters[index] ??= converter(from, to, options);
    const { column, failures } = converters[index](readCall(batch, [from], 1, MOST_ROWS)[0]);
    const { length } = column;
    return writeResult({ type: { kind: "struct", fields: [] }, length, children: [column, reasons(failures, length)] });
  };
}

/** Empty in the rows that converted. */
function reasons(failures: Failure[], length: number): Column {
  const offsets = allocateInts(length + 1);
  let end = 0;
  failures.forEach(({ row, reason }, index) => {
    end += Buffer.byteLength(reason);
    offsets.fill(end, row + 1, (failures[index + 1]?.row ?? length) + 1);
  });
  return {
    type: { kind: "text" },
    length,
    offsets,
    values: Buffer.from(failures.map(({ reason }) => reason).join("")),
  };
}

/** Pairs of int32: a second within the span, and the offset from then on. There are none for an unknown zone. */
function zoneOffsets([name, span]: Column[]): Column {
  const zone = knownZone(asBuffer(valuesOf(name)).toString("utf8", 0, LONGEST_ZONE_NAME));
  const start = Number(BigInt.asIntN(32, asBigInts(valuesOf(span))[0])) * SPAN;
  const pairs = zone ? [0, zone(start)] : [];
  for (let early = 0; zone && early < SPAN; ) {
    const before = zone(start + early);
    let late = Math.min(early + DAY, SPAN);
    if (zone(start + late) !== before) {
      while (late - early > 1) {
        const middle = (early + late) >> 1;
        if (zone(start + middle) === before) early = middle;
        else late = middle;
      }
      pairs.push(late, zone(start + late));
    }
    early = late;
  }
  const values = asBytes(Int32Array.from(pairs));
  return { type: { kind: "bytes" }, length: 1, offsets: Int32Array.of(0, values.length), values };
}

/** A zone remembers the days that it was asked about, and plugins mostly ask about one. */
let lastZone: { name: string; zone: Zone } | undefined;

function knownZone(name: string): Zone | undefined {
  try {
    if (lastZone?.name !== name) lastZone = { name, zone: findZone(name) };
    return lastZone.zone;
  } catch (error) {
    if (error instanceof SluicewayError) return undefined;
    throw error;
  }
}
