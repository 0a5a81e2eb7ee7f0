import { BoolBuilder, Builder, DecimalBuilder, FixedBuilder, ListBuilder, StructBuilder, TextBuilder } from "./builder";
import { BoolColumn, Column, DecimalColumn, FixedColumn, ListColumn, StructColumn, TextColumn } from "./column";
import { Field, Type } from "./type";

export function columnFor(type: Type): Column {
  const kind = type.kind;
  if (kind === "bool") return new BoolColumn(type);
  if (kind === "int32" || kind === "date" || kind === "file") return new FixedColumn<i32>(type);
  if (kind === "int64" || type.isTemporal) return new FixedColumn<i64>(type);
  if (kind === "float32") return new FixedColumn<f32>(type);
  if (kind === "float64") return new FixedColumn<f64>(type);
  if (type.isExact) return new DecimalColumn(type);
  if (!type.isNested) return new TextColumn(type);
  const column: Column = kind === "struct" ? <Column>new StructColumn(type) : <Column>new ListColumn(type);
  column.children = type.fields.map<Column>((field: Field) => columnFor(field.type));
  return column;
}

export function builderFor(type: Type): Builder {
  const kind = type.kind;
  if (kind === "bool") return new BoolBuilder(type);
  if (kind === "int32" || kind === "date" || kind === "file") return new FixedBuilder<i32>(type);
  if (kind === "int64" || type.isTemporal) return new FixedBuilder<i64>(type);
  if (kind === "float32") return new FixedBuilder<f32>(type);
  if (kind === "float64") return new FixedBuilder<f64>(type);
  if (type.isExact) return new DecimalBuilder(type);
  if (!type.isNested) return new TextBuilder(type);
  const builder: Builder = kind === "struct" ? <Builder>new StructBuilder(type) : <Builder>new ListBuilder(type);
  builder.children = type.fields.map<Builder>((field: Field) => builderFor(field.type));
  return builder;
}
