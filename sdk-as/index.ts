// What `import … from "sluiceway/sdk"` gives. docs/sdk-as.md is the reference.
export { Batch } from "./columns/batch";
export {
  BoolBuilder,
  Builder,
  DecimalBuilder,
  Float32Builder,
  Float64Builder,
  Int32Builder,
  Int64Builder,
  ListBuilder,
  StructBuilder,
  TextBuilder,
} from "./columns/builder";
export {
  BoolColumn,
  Cells,
  Column,
  DecimalColumn,
  Float32Column,
  Float64Column,
  Int32Column,
  Int64Column,
  ListColumn,
  StructColumn,
  TextColumn,
} from "./columns/column";
export { packRows } from "./columns/pack";
export { Field, Type } from "./columns/type";
export { Exporter, exporter } from "./kinds/exporter";
export { Accumulator, Call, functions } from "./kinds/function";
export { Access, Chunk, Head, Layout, Parser, parser, Table } from "./kinds/parser";
export { Sink, sink } from "./kinds/sink";
export { More, Page, Source, source } from "./kinds/source";
export { Transform, transform } from "./kinds/transform";
export { fail, hasFailed, retry } from "./step/failure";
export { Input } from "./step/input";
export { plugin } from "./step/manifest";
export { Output, Style, Styles } from "./step/output";
export { Properties } from "./step/properties";
export { Change, Choice, Property } from "./step/property";
export { Mode, Role } from "./step/role";
export { compare } from "./values/compare";
export { Decimal } from "./values/decimal";
export { KeyIndex } from "./values/key-index";
export { Moment, SECONDS_A_DAY } from "./values/moment";
export { decode, Encoder, encode } from "./values/msgpack";
export { Reader } from "./values/reader";
export { Bytes, Text } from "./values/text";
export { Value, ValueKind } from "./values/value";
export { Writer } from "./values/writer";
