import { Value } from "../values/value";
import { shape } from "./shape";

/** One option of a chooser. */
@final
export class Choice {
  constructor(
    readonly value: string,
    readonly label: string = "",
  ) {}

  toValue(): Value {
    return Value.map().set("value", this.value).setIfAny("label", this.label);
  }
}

/** What a change handler is told, and how it answers. */
@final
export class Change {
  readonly updates: Value = Value.map();

  /** `cause` is the property whose handler made this change, or empty if the user did. */
  constructor(readonly cause: string) {}

  set<T>(property: Property<T>, value: T): void {
    this.updates.set(property.name, value);
  }

  clear(property: Declaration): void {
    this.updates.set(property.name, new Value());
  }
}

/** A property of any type. */
export abstract class Declaration {
  /** The keys that make its type, which a list or map of it repeats. */
  readonly type: Value = Value.map();
  /** The value as the host gave it. */
  given: Value = new Value();
  handler: ((change: Change) => void) | null = null;
  protected entry: Value = Value.map();

  constructor(readonly name: string) {}

  /** Whether it has a value, from the user or by default. */
  get isSet(): bool {
    return !this.given.isNil;
  }

  get isMissing(): bool {
    return !this.isSet && this.entry.get("required").bool;
  }

  /** While configuring: reports what is wrong with the value. The step does not run. */
  issue(message: string, code: string = ""): void {
    shape.issue(message, code, this.name);
  }

  /** While configuring: the label that a form shows. */
  showLabel(label: string): void {
    shape.formOf(this.name).set("label", label);
  }

  /** While configuring: the options that a form offers. */
  showChoices(choices: Choice[]): void {
    shape.formOf(this.name).set("choices", choices);
  }

  /** While configuring: greys it out in a form. */
  disable(disabled: bool = true): void {
    shape.formOf(this.name).set("disabled", disabled);
  }

  abstract load(given: Value): void;

  toValue(): Value {
    const entry = this.entry.set("name", this.name).setIfAny("watched", this.handler !== null);
    for (let index = 0; index < this.type.keys.length; index++)
      entry.set(this.type.keys[index], this.type.items[index]);
    return entry;
  }
}

/** One declaration gives the manifest's entry and the step's typed `value`. */
@final
export class Property<T> extends Declaration {
  /** Checked by the host. Empty, zero or false when it is not set. */
  value: T;

  constructor(
    name: string,
    kind: string,
    help: string,
    private read: (given: Value) => T,
  ) {
    super(name);
    this.value = read(new Value());
    this.type.set("kind", kind);
    this.entry.setIfAny("help", help);
  }

  required(): Property<T> {
    return this.note("required", true);
  }

  default(value: T): Property<T> {
    return this.note("default", value);
  }

  label(label: string): Property<T> {
    return this.note("label", label);
  }

  group(group: string): Property<T> {
    return this.note("group", group);
  }

  order(order: i32): Property<T> {
    return this.note("order", order);
  }

  /** For a parser: changing it changes the table's columns. */
  reshapes(): Property<T> {
    return this.note("reshapes", true);
  }

  min<N>(least: N): Property<T> {
    return this.narrow("min", least.toString());
  }

  max<N>(most: N): Property<T> {
    return this.narrow("max", most.toString());
  }

  /** For text: it may have many lines. */
  long(): Property<T> {
    return this.narrow("long", true);
  }

  /** For a chooser: a form lets the user search it. */
  searchable(): Property<T> {
    return this.narrow("searchable", true);
  }

  /** For a chooser: its options, with display names. */
  choices(choices: Choice[]): Property<T> {
    return this.narrow("choices", choices);
  }

  /** For a column: the input that has it, if not the first. */
  from(input: string): Property<T> {
    return this.narrow("input", input);
  }

  /** For a column: only those with this tag can be chosen. */
  tagged(tag: string): Property<T> {
    return this.narrow("tag", tag);
  }

  /** Runs when it changes in a form. Every property's `value` is that of the form. */
  onChange(handler: (change: Change) => void): Property<T> {
    this.handler = handler;
    return this;
  }

  /** While configuring: the value, or else a default worked out by the plugin, which a form then shows. */
  or(fallback: T): T {
    shape.formOf(this.name).set("default", fallback);
    return this.isSet ? this.value : fallback;
  }

  /** For a field of a record: its value in `record`. */
  of(record: Value): T {
    const read = this.read;
    return read(record.get(this.name));
  }

  load(given: Value): void {
    const read = this.read;
    this.given = given;
    this.value = read(given);
  }

  narrow<V>(key: string, value: V): Property<T> {
    this.type.set(key, value);
    return this;
  }

  private note<V>(key: string, value: V): Property<T> {
    this.entry.set(key, value);
    return this;
  }
}
