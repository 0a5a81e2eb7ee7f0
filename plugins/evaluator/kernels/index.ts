import { defineComparisons } from "./comparisons";
import { defineEncodings } from "./encodings";
import { defineJson } from "./json";
import { defineLists } from "./lists";
import { defineNumbers } from "./numbers";
import { defineRegex } from "./regex";
import { defineText } from "./text";
import { defineTimes } from "./times";

export function defineKernels(): void {
  defineComparisons();
  defineEncodings();
  defineJson();
  defineLists();
  defineNumbers();
  defineRegex();
  defineText();
  defineTimes();
}
