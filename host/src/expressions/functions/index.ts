import { type Definition, nameOf } from "./define.ts";
import { ENCODING } from "./encoding.ts";
import { GENERAL } from "./general.ts";
import { JSON_FUNCTIONS } from "./json.ts";
import { LIST } from "./list.ts";
import { MATH } from "./math.ts";
import { REGEX } from "./regex.ts";
import { TEXT_FUNCTIONS } from "./text.ts";
import { TIME_FUNCTIONS } from "./time.ts";

/** By their headings in docs/functions.md. */
export const FAMILIES: Record<string, Definition[]> = {
  "Nulls and choices": GENERAL,
  Text: TEXT_FUNCTIONS,
  "Regular expressions": REGEX,
  Numbers: MATH,
  "Dates and times": TIME_FUNCTIONS,
  JSON: JSON_FUNCTIONS,
  Lists: LIST,
  "Hashes and encodings": ENCODING,
};

export const FUNCTIONS = new Map(
  Object.values(FAMILIES)
    .flat()
    .flatMap((definition) => [nameOf(definition), ...(definition.aliases ?? [])].map((name) => [name, definition])),
);
