// What `import … from "sluiceway/sdk/formats"` gives: fast readers and writers for text formats.
export * from "./ascii";
export { CsvIndex, CsvSyntax } from "./csv-index";
export { CsvRows } from "./csv-rows";
export { CsvStyle, CsvWriter } from "./csv-writer";
export { HEAD_ROWS, Header, HeaderSearch, HeadRow, typedShare } from "./header/index";
export { JsonTape, MOST_NESTING } from "./json-tape";
export { JsonKind, JsonToken } from "./json-token";
export { JsonWriter } from "./json-writer";
export * from "./records";
export { isUtf8, readable } from "./utf8";
