// Reads one typed value from text. Properties and pipeline parameters both go through here.
import type { PropertyType, Value } from "../../contract/documents.ts";
import { suggest } from "../../support/nearest.ts";
import { compareNumbers, plainNumber } from "./number.ts";

export type ScalarType = Extract<PropertyType, { kind: "boolean" | "text" | "character" | "number" | "choice" }>;

/** A refusal reads after the name of the property or parameter. */
export type Reading = { value: Value } | { refusal: string };

const BOOLEANS = new Map(Object.entries({ true: true, yes: true, false: false, no: false }));
/** Characters that are hard to type in a shell or in YAML. */
const NAMED_CHARACTERS = new Map(Object.entries({ "\\t": "\t", tab: "\t", space: " " }));

export function readScalar(type: ScalarType, text: string): Reading {
  switch (type.kind) {
    case "text":
      return { value: text };
    case "boolean": {
      const value = BOOLEANS.get(text.toLowerCase());
      return value === undefined ? { refusal: `must be true or false, not "${text}".` } : { value };
    }
    case "character": {
      const value = NAMED_CHARACTERS.get(text) ?? text;
      return [...value].length === 1 ? { value } : { refusal: `must be one character, not "${text}".` };
    }
    case "number":
      return readNumber(type, text);
    case "choice": {
      const known = type.choices?.map((choice) => choice.value);
      if (!known || known.includes(text)) return { value: text };
      return { refusal: `cannot be "${text}". ${suggest(text, known)}` };
    }
  }
}

function readNumber({ whole, min, max }: Extract<ScalarType, { kind: "number" }>, text: string): Reading {
  const plain = plainNumber(text);
  if (plain === undefined || (whole && /\.\d*[1-9]/.test(plain))) {
    return { refusal: `must be ${whole ? "a whole number" : "a number such as 17.5"}, not "${text}".` };
  }
  const against = (bound = plain) => compareNumbers(plain, plainNumber(bound) ?? plain);
  if (against(min) < 0) return { refusal: `must be at least ${min}, not ${text}.` };
  if (against(max) > 0) return { refusal: `must be at most ${max}, not ${text}.` };
  if (!whole) return { value: plain };
  const integer = BigInt(plain.split(".")[0]);
  if (BigInt.asIntN(64, integer) !== integer) return { refusal: `must fit in 64 bits, and ${text} does not.` };
  return { value: Number.isSafeInteger(Number(integer)) ? Number(integer) : integer };
}
