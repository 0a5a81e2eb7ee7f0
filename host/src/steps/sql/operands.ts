// Converts untyped text, strings and parameters where they meet other values.
import { type Family, familyOf, momentType } from "../../batch/convert/infer.ts";
import { Seen } from "../../batch/convert/survey.ts";
import type { Type } from "../../batch/types.ts";
import { plainNumber } from "../../step-api/properties/number.ts";
import { settled } from "../../step-api/typing.ts";
import type { TableColumn } from "./messages.ts";
import type { Kind, Value } from "./scope.ts";
import { spelledOf } from "./spelled.ts";
import { call, cast, numberLiteral, replace, type Syntax, transformed } from "./syntax.ts";
import { sqlType } from "./types.ts";
import { findingsOf, type Origin, type Reading, readingOf } from "./untyped.ts";

export interface Operand {
  value: Value;
  /** The expression, to be changed in place. Asking for it may change the query around it. */
  node(): Syntax;
}

/** A function that the query calls to convert text which DuckDB's cast would not read rightly. */
export interface Reader extends Reading {
  name: string;
  columns: TableColumn[];
  /** What does not convert is null, as for `try_cast`. */
  lenient: boolean;
}

const ISO_DATE = /^\d{4}-\d\d-\d\d/;

/** A fraction or a time of day would be rounded to the other side's type, which is not known here. */
const CAST_EXACTLY: Partial<Record<Kind, number>> = {
  number: Seen.NUMBER | Seen.CODE | Seen.UNUSUAL,
  moment: Seen.DATE,
  time: Seen.TIME,
  bool: Seen.BOOL,
};

export class Operands {
  /** Rises with each change to the query. */
  edits = 0;
  readonly readers = new Map<string, Reader>();
  /** The columns whose values decide how the query is rewritten, and those that also decide its types. */
  readonly surveyed = new Set<TableColumn>();
  readonly typing = new Set<TableColumn>();
  private lenient = false;

  /** What the column's own values are, or undefined for text. */
  family({ untyped }: Value, decidesType = false): Family | undefined {
    if (!untyped) return undefined;
    for (const column of untyped.columns) {
      this.surveyed.add(column);
      if (decidesType) this.typing.add(column);
    }
    return familyOf(findingsOf(untyped));
  }

  /** Whether a number in its place would lose the spelling, as of `00501`, or its type could not be planned. */
  keepsSpelling({ untyped }: Value): boolean {
    if (!untyped || untyped.columns.every(({ numeric }) => numeric)) return false;
    return untyped.columns.some(({ unplanned }) => unplanned) || ((findingsOf(untyped)?.seen ?? 0) & Seen.CODE) !== 0;
  }

  /** Whether DuckDB's own cast, to any type of this kind, gives each text its value or else fails. */
  castsExactly({ untyped }: Value, kind: Kind | undefined): boolean {
    const seen = (untyped && findingsOf(untyped)?.seen) ?? 0;
    return (seen & ~((kind && CAST_EXACTLY[kind]) ?? 0)) === 0;
  }

  edit(node: Syntax, make: (old: Syntax) => Syntax): void {
    this.edits++;
    replace(node, make);
  }

  /** Does nothing to a value that has a type already. */
  convert(operand: Operand, kind: Kind | undefined): void {
    const { untyped, literal, list } = operand.value;
    const number = kind === "number" && literal !== undefined ? plainNumber(literal) : undefined;
    // DuckDB would round it to the type of the other side.
    if (number) this.edit(operand.node(), () => numberLiteral(number));
    else if (untyped && kind && kind !== "text" && kind !== "interval") {
      this.family(operand.value);
      const read = this.reader(untyped, kind);
      this.edit(operand.node(), list ? (old) => transformed(old, read) : read);
    } else return;
    operand.value = { kind, list, converted: untyped !== undefined };
  }

  /** For text that DuckDB is about to cast, to the type `typeName` or else to that of a value beside it. */
  respell(operand: Operand, kind: Kind | undefined, typeName = ""): void {
    const { spelling, columns } = spelledOf([operand.value]) ?? {};
    if (!spelling || !columns || operand.value.list) return;
    const { locale, decimalMark, pattern, timeZone } = spelling;
    const isTime = kind === "moment" || kind === "time";
    if (!(kind === "number" ? locale || decimalMark : isTime && (locale || pattern || timeZone))) return;
    const origin = { columns, texts: [] };
    const isSurveyed = columns.every(({ untyped }) => untyped) && (isTime ? !typeName : !locale);
    const found = isSurveyed && this.family({ untyped: origin }) === kind ? findingsOf(origin) : undefined;
    const to = found && kind === "moment" ? momentType(found, timeZone) : typeToRead(kind, typeName, timeZone);
    const read = this.calling({ to, options: { ...settled(spelling, found) }, plain: false }, columns);
    this.edit(operand.node(), read);
    operand.value = { kind };
  }

  /** What `work` converts is null where it does not convert. */
  leniently<Result>(work: () => Result): Result {
    const before = this.lenient;
    this.lenient = true;
    const result = work();
    this.lenient = before;
    return result;
  }

  /** For a sort key. */
  order(operand: Operand): void {
    this.convert(operand, this.family(operand.value));
  }

  /** For `=` and `in`, or if `ordered` for `<` and `between`. */
  compare(operands: Operand[], ordered: boolean): void {
    const beside = operands.find(({ value }) => value.kind && value.kind !== "text")?.value.kind;
    for (const operand of operands) if (operand.value.spelled) this.respell(operand, beside);
    const values = operands.map(({ value }) => value).filter(({ isNull }) => !isNull);
    const typed = values.filter(({ untyped, literal }) => !untyped && literal === undefined);
    const literals = values.flatMap(({ literal }) => literal ?? []);
    const own = { untyped: united(values.filter(({ untyped }) => untyped)) };
    let kind = typed.find((value) => value.kind)?.kind;
    if (!kind && own.untyped?.columns.some(({ numeric }) => numeric)) kind = "number";
    else if (!kind && ordered) {
      kind = this.family(own, typed.length > 0);
      if (kind === "number" && !literals.every(plainNumber)) kind = undefined;
      const isEmpty = own.untyped && !((findingsOf(own.untyped)?.seen ?? 0) & ~Seen.UNUSUAL);
      if (typed.length > 0 && isEmpty) this.nullify(operands);
      if (!own.untyped && typed.length > 0 && literals.every((text) => /\d\.\d+$/.test(text))) kind = "number";
    } else if (!kind && typed.length === 0 && literals.length > 0 && literals.every((text) => ISO_DATE.test(text))) {
      // Plain ISO dates have one spelling, so their text will do.
      const respelled = Seen.UNUSUAL | Seen.WALL_CLOCK | Seen.INSTANT;
      if (this.family(own) === "moment" && (findingsOf(own.untyped as Origin)?.seen ?? 0) & respelled) kind = "moment";
    }
    for (const operand of operands) {
      // Beside a date, DuckDB would cut the time of day off.
      if (kind === "moment" && /^[\d-]+[ T][\d:.]+$/.test(operand.value.literal ?? "") && own.untyped)
        this.edit(operand.node(), (old) => cast(old, "timestamp"));
      else if (!operand.value.list) this.convert(operand, kind);
    }
  }

  /** For values of which one becomes the result, as in `case` and `union`. */
  unite(operands: Operand[]): Value {
    const values = operands.map(({ value }) => value).filter(({ isNull }) => !isNull);
    const typed = values.filter(({ untyped, literal }) => !untyped && literal === undefined);
    const list = values.some((value) => value.list);
    if (typed.length === 0) {
      const untyped = united(values);
      return untyped ? { untyped, list } : values.length > 0 ? { kind: "text" } : { isNull: true };
    }
    const kind = typed.find((value) => value.kind)?.kind;
    if (kind === "text" || typed.every(({ spelled }) => spelled)) return { kind, list, spelled: spelledOf(values) };
    for (const operand of operands) {
      const own = this.family(operand.value, true);
      this.convert(operand, kind ?? (this.keepsSpelling(operand.value) ? undefined : own));
    }
    return { kind, list, converted: operands.some(({ value }) => value.converted) };
  }

  /** A column without a value has no type of its own, and null goes with any. */
  private nullify(operands: Operand[]): void {
    const nothing = { class: "CONSTANT", type: "VALUE_CONSTANT", literal: { kind: "NULL_LITERAL" } };
    for (const operand of operands) if (operand.value.untyped) this.edit(operand.node(), () => nothing);
  }

  private reader(origin: Origin, family: Family): (text: Syntax) => Syntax {
    const reading = readingOf(origin, family);
    return reading.plain ? (text) => cast(text, sqlType(reading.to)) : this.calling(reading, origin.columns);
  }

  private calling(reading: Reading, columns: TableColumn[]): (text: Syntax) => Syntax {
    const { lenient } = this;
    // `group by` must find the same call in the select list.
    const key = JSON.stringify([reading, lenient, columns.map(({ table, index }) => [table, index])]);
    const reader = this.readers.get(key) ?? {
      ...reading,
      name: `read text ${this.readers.size}`,
      columns,
      lenient,
    };
    this.readers.set(key, reader);
    return (text) => call(reader.name, text);
  }
}

function typeToRead(kind: Kind | undefined, typeName: string, zone: string | undefined): Type {
  if (kind === "number") return { kind: /^(double|float|real)/i.test(typeName) ? "float64" : "number" };
  if (kind === "time") return { kind };
  // A date is cut from the wall clock, so that no zone moves it.
  return { kind: "timestamp", unit: "us", ...(zone && !/^date$/i.test(typeName) && { zone }) };
}

/** Undefined unless one of the values is untyped. */
export function united(values: Value[]): Origin | undefined {
  const columns = [...new Set(values.flatMap(({ untyped }) => untyped?.columns ?? []))];
  const texts = [...new Set(values.flatMap(({ untyped, literal }) => untyped?.texts ?? literal ?? []))];
  return columns.length > 0 ? { columns, texts } : undefined;
}
