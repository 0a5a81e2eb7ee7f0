import { Decimal } from "../values/decimal";
import { Bytes } from "../values/text";
import { Value } from "../values/value";
import { Choice, Declaration, Property } from "./property";

/** The file that a `file` property names. */
@final
export class GivenFile {
  constructor(
    readonly name: string,
    readonly bytes: Bytes,
  ) {}
}

/** Declares properties: those of a step, or on its own, the fields of a record. */
export class Properties {
  readonly declared: Declaration[] = [];

  boolean(name: string, help: string = ""): Property<bool> {
    return this.add<bool>(name, "boolean", help, (given: Value) => given.bool);
  }

  text(name: string, help: string = ""): Property<string> {
    return this.add<string>(name, "text", help, readString);
  }

  character(name: string, help: string = ""): Property<string> {
    return this.add<string>(name, "character", help, readString);
  }

  /** A whole number in the range of `i32`, or the narrower one that `min` and `max` give. */
  integer(name: string, help: string = ""): Property<i32> {
    const property = this.add<i32>(name, "number", help, (given: Value) => <i32>readWhole(given));
    return property.narrow("whole", true).min(i32.MIN_VALUE).max(i32.MAX_VALUE);
  }

  int64(name: string, help: string = ""): Property<i64> {
    return this.add<i64>(name, "number", help, readWhole).narrow("whole", true);
  }

  /** An exact number. One with more than 38 digits is not `isValid`. */
  decimal(name: string, help: string = ""): Property<Decimal> {
    return this.add<Decimal>(name, "number", help, (given: Value) =>
      given.isNil ? Decimal.of(0) : Decimal.parse(given.text),
    );
  }

  /** The exact name of an input column; `a.b` is a field of a struct. */
  column(name: string, help: string = ""): Property<string> {
    return this.add<string>(name, "column", help, readString);
  }

  columns(name: string, help: string = ""): Property<string[]> {
    return this.add<string[]>(name, "column", help, readStrings).narrow("many", true);
  }

  /** One of `values`. Without any, give them with `choices`, or with `showChoices` while configuring. */
  choice(name: string, help: string = "", values: string[] = []): Property<string> {
    return offer(this.add<string>(name, "choice", help, readString), values);
  }

  /** Any number of `values`. */
  choices(name: string, help: string = "", values: string[] = []): Property<string[]> {
    return offer(this.add<string[]>(name, "choice", help, readStrings).narrow("many", true), values);
  }

  /** The user gives a path, and the plugin gets the content with no grant. */
  file(name: string, help: string = ""): Property<GivenFile> {
    const read = (given: Value): GivenFile => new GivenFile(given.get("name").string, given.get("bytes").text);
    return this.add<GivenFile>(name, "file", help, read);
  }

  /** Plugins whose functions this one may call. */
  plugins(name: string, help: string = ""): Property<string[]> {
    return this.add<string[]>(name, "functions", help, readStrings);
  }

  texts(name: string, help: string = ""): Property<string[]> {
    return this.add<string[]>(name, "list", help, readStrings).narrow("item", Value.map().set("kind", "text"));
  }

  /** A list of values like `item`, which is declared on another `Properties`. */
  list(name: string, help: string, item: Declaration): Property<Value[]> {
    return this.add<Value[]>(name, "list", help, (given: Value) => given.items).narrow("item", item.type);
  }

  /** Names of the user's choosing, each with a value like `value`. */
  map(name: string, help: string, value: Declaration): Property<Value> {
    return this.add<Value>(name, "map", help, readValue).narrow("value", value.type);
  }

  /** Read each field with its own `of`. */
  record(name: string, help: string, fields: Properties): Property<Value> {
    return this.add<Value>(name, "record", help, readValue).narrow("fields", fields.declared);
  }

  private add<T>(name: string, kind: string, help: string, read: (given: Value) => T): Property<T> {
    const property = new Property<T>(name, kind, help, read);
    this.declared.push(property);
    return property;
  }
}

function offer<T>(property: Property<T>, values: string[]): Property<T> {
  return values.length ? property.choices(values.map<Choice>((value: string) => new Choice(value))) : property;
}

/** JavaScript's encoders write a whole number beyond 32 bits as a float. */
function readWhole(given: Value): i64 {
  return given.integer ? given.integer : <i64>given.float;
}

function readString(given: Value): string {
  return given.string;
}

function readStrings(given: Value): string[] {
  return given.strings;
}

function readValue(given: Value): Value {
  return given;
}
