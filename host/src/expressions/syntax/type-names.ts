// Types after `as` and `::`, by SQL's names or by Sluiceway's.
import { parseType } from "../../batch/schema.ts";
import type { Type } from "../../batch/types.ts";
import { suggest } from "../../support/nearest.ts";
import { Mistake } from "../mistake.ts";
import type { Tokens } from "./tokens.ts";
import type { ValueType } from "./tree.ts";

const NAMES: Record<string, string> = {
  bool: "boolean",
  int32: "int integer int4 smallint tinyint",
  int64: "bigint int8 long",
  float32: "float real float4",
  float64: "double float8",
  decimal: "numeric",
  text: "varchar string char",
  bytes: "blob bytea binary",
  date: "",
  time: "",
  timestamp: "datetime",
  timestamptz: "",
  interval: "",
  json: "",
  list: "",
  map: "",
  struct: "",
};
const KINDS = new Map(
  Object.entries(NAMES).flatMap(([kind, others]) =>
    `${kind} ${others}`
      .trim()
      .split(" ")
      .map((name) => [name, kind]),
  ),
);
const INSTANT: Type = { kind: "timestamp", unit: "us", zone: "UTC" };

export function readType(tokens: Tokens): ValueType {
  const { at } = tokens.peek();
  let type = readBaseType(tokens);
  while (tokens.skip("[", "]")) {
    if (type.kind === "interval" || type.kind === "null") throw new Mistake("a list cannot hold intervals.", at);
    type = { kind: "list", item: type };
  }
  return type;
}

function readBaseType(tokens: Tokens): ValueType {
  if (tokens.peek().kind !== "word") throw tokens.unexpected("a type");
  const { text, at } = tokens.next();
  const kind = KINDS.get(text.toLowerCase());
  if (!kind) throw new Mistake(`"${text}" is not a type. ${suggest(text, [...KINDS.keys()])}`, at, "bad-type");
  if (kind === "interval") return { kind };
  if (kind === "timestamptz" || (kind === "timestamp" && tokens.skip("with", "time", "zone"))) return INSTANT;
  if (kind === "timestamp") tokens.skip("without", "time", "zone");
  if (kind === "float64") tokens.skip("precision");
  const nested = kind === "list" || kind === "map" || kind === "struct";
  const details = nested ? bracketed(tokens, "<", ">") : bracketed(tokens, "(", ")");
  try {
    // As in DuckDB, the length of a text is not checked, and a plain decimal has three digits after the point.
    return parseType(kind === "text" ? kind : kind + (details || (kind === "decimal" ? "(18,3)" : "")));
  } catch (error) {
    throw new Mistake((error as Error).message, at, "bad-type");
  }
}

function bracketed(tokens: Tokens, open: string, close: string): string {
  let text = "";
  for (let depth = 0; depth > 0 || (text === "" && tokens.sees(open)); ) {
    if (tokens.peek().kind === "end") throw tokens.unexpected(`\`${close}\``);
    depth += Number(tokens.sees(open)) - Number(tokens.sees(close));
    const token = tokens.next();
    text += token.kind === "name" ? JSON.stringify(token.text) : token.text;
  }
  return text;
}
