// The one place where values change type. docs/values.md lists the pairs and the spellings.
import { usageError } from "../../support/errors.ts";
import { childTypes } from "../layout.ts";
import { formatType, sameType } from "../schema.ts";
import type { Type } from "../types.ts";
import { type Convert, type ConvertOptions, chain } from "./conversion.ts";
import { formatter } from "./format.ts";
import { jsonToItems, jsonToStruct, unquoter } from "./from-json.ts";
import { knownMark } from "./locale.ts";
import { isFloat, isScaled, scaledToNumber, textToNumber } from "./numbers.ts";
import { boolToInt, parseJsonText, textToBool, textToBytes } from "./plain.ts";
import { isTemporal, textToTime, timeToTime } from "./times.ts";

export type { Convert, ConvertOptions } from "./conversion.ts";

const TEXT: Type = { kind: "text" };
const JSON_TYPE: Type = { kind: "json" };
const INT32: Type = { kind: "int32" };

/** Throws a usage error if no value of `from` could become a `to`, or if an option is not valid. */
export function converter(from: Type, to: Type, options: ConvertOptions = {}): Convert {
  if (sameType(from, to)) return (column) => ({ column, failures: [] });
  const convert = to.kind === "file" ? undefined : route(from, to, options);
  if (!convert) throw usageError("bad-conversion", `${formatType(from)} cannot be converted to ${formatType(to)}.`);
  return (column) => {
    const converted = convert(column);
    if (column.styles) converted.column.styles = column.styles;
    return converted;
  };
}

/** The type that a user means by `timestamp` beside a `time-zone`: an instant, shown in that zone. */
export function inTimeZone(type: Type, timeZone: string | undefined): Type {
  return type.kind === "timestamp" && !type.zone && timeZone ? { ...type, zone: timeZone } : type;
}

function route(from: Type, to: Type, options: ConvertOptions): Convert | undefined {
  if (from.kind === "json" && (to.kind !== "text" || options.parse)) return fromJson(to, options);
  if (from.kind === "text" && (to.kind !== "json" || options.parse)) return fromText(to, options);
  if (to.kind === "text" || to.kind === "json") return format(from, to, options);
  if (isScaled(from) && isNumeric(to)) return scaledToNumber(from, to, options);
  // A float means the number that its shortest spelling shows.
  if (isFloat(from) && isNumeric(to)) return chain(format(from, TEXT, {}), textToNumber(to, { exact: options.exact }));
  if (from.kind === "bool" && isNumeric(to)) return chain(boolToInt, converter(INT32, to, options));
  if (isNumeric(from) && to.kind === "bool") return chain(converter(from, INT32), viaText(INT32, to, options));
  // Numbers such as 20240309, or seconds since 1970 with the pattern %s.
  if (isScaled(from) && isTemporal(to)) return viaText(from, to, options);
  if (isTemporal(from) && isTemporal(to)) {
    const possible = from.kind === "timestamp" || (from.kind === "date" && to.kind === "timestamp");
    return possible ? timeToTime(from, to, options) : undefined;
  }
  if (isNested(from) && isNested(to) && (from.kind === "list") === (to.kind === "list")) {
    return chain(format(from, JSON_TYPE, options), fromJson(to, options));
  }
  return undefined;
}

function format(from: Type, to: Type, { timeZone }: ConvertOptions): Convert {
  if (to.kind === "text" && (from.kind === "json" || from.kind === "file")) {
    return (column) => ({ column: { ...column, type: to }, failures: [] });
  }
  const formatColumn = formatter(from, to, timeZone);
  return (column) => ({ column: formatColumn(column), failures: [] });
}

function viaText(from: Type, to: Type, options: ConvertOptions): Convert {
  return chain(format(from, TEXT, options), fromText(to, options));
}

function fromText(to: Type, options: ConvertOptions): Convert {
  if (isNumeric(to)) return textToNumber(to, options);
  if (isTemporal(to)) return textToTime(to, options);
  if (isNested(to)) return chain(parseJsonText, fromJson(to, options));
  if (to.kind === "bool") return textToBool;
  if (to.kind === "bytes") return textToBytes;
  return to.kind === "json" ? parseJsonText : converter(TEXT, to);
}

function fromJson(to: Type, options: ConvertOptions): Convert {
  if (to.kind === "json") return converter(to, to);
  if (!isNested(to)) {
    return chain(unquoter(isNumeric(to) ? knownMark(options) : undefined), fromText(to, options));
  }
  const children = childTypes(to).map((child) => fromJson(child, options));
  if (to.kind === "struct") return jsonToStruct(to, children);
  // A JSON key is a string whatever the map's key type, so it is read as text.
  if (to.kind === "map") children[0] = chain(unquoter(undefined), fromText(to.key, options));
  return jsonToItems(to, children);
}

function isNumeric(type: Type): boolean {
  return isScaled(type) || isFloat(type);
}

function isNested({ kind }: Type): boolean {
  return kind === "list" || kind === "map" || kind === "struct";
}
