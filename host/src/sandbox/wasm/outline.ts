// Reads a component far enough to know every name in it and the full type of each import and export.
// Only what a single synchronous component needs is understood; the rest is refused.
import { type CoreModule, readModule } from "./module.ts";
import { CUSTOM_SECTION, formatOf, Inadmissible, Reader, readSections, writeSections } from "./reader.ts";

/** A value or function type spelled out in full, or the members of an instance. */
type Shape = string | Members;
export type Members = Map<string, Item>;

export interface Item {
  sort: number;
  shape: Shape;
}

export interface Outline {
  imports: Members;
  exports: Members;
  modules: CoreModule[];
  /** For each core instance, the index of its module. */
  instantiated: number[];
  /** The component less its own custom sections, whose contents nothing here checks. */
  stripped: Uint8Array;
}

export const SORT = { core: 0, function: 1, type: 3, component: 4, instance: 5 };

const PRIMITIVES = "bool s8 u8 s16 u16 s32 u32 s64 u64 f32 f64 char string".split(" ");
const CORE_MODULE_SORT = 0x11;
const DEEPEST = 4;
// Types refer to earlier types, so a small file can spell an enormous one.
const MOST_TYPE_TEXT = 4_000_000;
const MOST_DEFINITIONS = 50_000;

const UNSUPPORTED = "uses a part of the component model that plugins cannot, such as async calls or its own resources";
const COMPOSED = "is composed of several components; link them into one";

export function readOutline(bytes: Uint8Array): Outline {
  return new Scope().readComponent(bytes);
}

/** The index spaces of one component or instance type. */
class Scope {
  private readonly outer: Scope[];
  private readonly spent: { text: number; definitions: number };
  private readonly spaces = new Map<number, Shape[]>(Object.values(SORT).map((sort) => [sort, []]));
  private readonly imports: Members = new Map();
  private readonly exports: Members = new Map();
  private readonly modules: CoreModule[] = [];
  private readonly instantiated: number[] = [];

  constructor(parent?: Scope) {
    this.outer = [this, ...(parent?.outer ?? [])];
    this.spent = parent?.spent ?? { text: 0, definitions: 0 };
    if (this.outer.length > DEEPEST) throw new Inadmissible(`nests more than ${DEEPEST} deep`);
  }

  readComponent(bytes: Uint8Array): Outline {
    if (formatOf(bytes) !== "component") throw new Inadmissible("is damaged");
    const sections = readSections(bytes)
      .filter(({ id }) => id !== CUSTOM_SECTION)
      .map(({ id, body }) => ({ id, body: this.readSection(id, body) }));
    const { imports, exports, modules, instantiated } = this;
    return { imports, exports, modules, instantiated, stripped: writeSections(bytes, sections) };
  }

  /** Returns the body to keep. */
  private readSection(id: number, body: Uint8Array): Uint8Array {
    if (id === 1) {
      // Toolchains nest components that only rename types. One with code in it is a composition.
      if (this.outer.length > 1) throw new Inadmissible(COMPOSED);
      this.modules.push(readModule(body));
      return body;
    }
    if (id === 4) {
      const nested = new Scope(this).readComponent(body);
      this.define({ sort: SORT.component, shape: nested.exports });
      return nested.stripped;
    }
    const reader = new Reader(body);
    reader.list(() => this.readEntry(id, reader));
    if (!reader.done) throw new Inadmissible("is damaged");
    return body;
  }

  private readEntry(section: number, reader: Reader): void {
    this.spend(0);
    if (section === 2) this.readCoreInstance(reader);
    else if (section === 5) this.define({ sort: SORT.instance, shape: this.readInstance(reader) });
    else if (section === 6) this.readAlias(reader);
    else if (section === 7) this.define({ sort: SORT.type, shape: this.readType(reader) });
    else if (section === 8) this.readCanonical(reader);
    else if (section === 10) this.imports.set(externalName(reader), this.define(this.readDescription(reader)));
    else if (section === 11) {
      const [name, item] = [externalName(reader), this.readItem(reader)];
      this.exports.set(name, this.define(reader.optional(() => this.readDescription(reader)) ?? item));
    } else throw new Inadmissible(UNSUPPORTED);
  }

  private readCoreInstance(reader: Reader): void {
    if (reader.byte() === 0) this.instantiated.push(reader.number());
    reader.list(() => [reader.name(), reader.byte(), reader.number()]);
  }

  private readInstance(reader: Reader): Shape {
    if (reader.byte() !== 0) return new Map(reader.list(() => [externalName(reader), this.readItem(reader)] as const));
    const exports = this.lookUp(SORT.component, reader.number());
    reader.list(() => [reader.name(), this.readItem(reader)]);
    return exports;
  }

  private readAlias(reader: Reader): void {
    const sort = reader.byte();
    if (sort === SORT.core) {
      if (reader.byte() === CORE_MODULE_SORT || reader.byte() !== 1) throw new Inadmissible(COMPOSED);
      reader.number();
      reader.name();
    } else if (reader.byte() === 0) {
      const members = this.lookUp(SORT.instance, reader.number());
      const item = typeof members === "string" ? undefined : members.get(reader.name());
      this.define(present(item?.sort === sort ? item : undefined));
    } else {
      this.define({ sort, shape: present(this.outer[reader.number()]).lookUp(sort, reader.number()) });
    }
  }

  private readCanonical(reader: Reader): void {
    const [lift, lower, resourceDrop] = [0, 1, 3];
    const form = reader.byte();
    if (form !== lift && form !== lower && form !== resourceDrop) throw new Inadmissible(UNSUPPORTED);
    if (form !== resourceDrop) reader.byte();
    reader.number();
    if (form !== resourceDrop) reader.list(() => readCanonicalOption(reader));
    if (form === lift) this.define({ sort: SORT.function, shape: this.lookUp(SORT.type, reader.number()) });
  }

  private readItem(reader: Reader): Item {
    const sort = reader.byte();
    if (sort === SORT.core) throw new Inadmissible(COMPOSED);
    return { sort, shape: this.lookUp(sort, reader.number()) };
  }

  private readDescription(reader: Reader): Item {
    const sort = reader.byte();
    if (sort === SORT.core || sort === SORT.component) throw new Inadmissible(COMPOSED);
    if (sort === SORT.type && reader.byte() === 1) return { sort, shape: "resource" };
    return { sort, shape: this.lookUp(SORT.type, reader.number()) };
  }

  private readType(reader: Reader): Shape {
    const instanceType = 0x42;
    if (reader.peek() !== instanceType) {
      const text = this.spellType(reader);
      this.spend(text.length);
      return text;
    }
    reader.byte();
    const scope = new Scope(this);
    reader.list(() => {
      const [type, alias, exported] = [1, 2, 4];
      const form = reader.byte();
      if (form === type) scope.readEntry(7, reader);
      else if (form === alias) scope.readEntry(6, reader);
      else if (form === exported) scope.exports.set(externalName(reader), scope.define(scope.readDescription(reader)));
      else throw new Inadmissible(UNSUPPORTED);
    });
    return scope.exports;
  }

  private spellType(reader: Reader): string {
    const value = (): string => this.readValueType(reader);
    const maybe = (): string => reader.optional(value) ?? "_";
    const several = (item: () => string): string => reader.list(item).join(", ");
    const form = reader.byte();
    switch (form) {
      case 0x72:
        return `record { ${several(() => `${reader.name()}: ${value()}`)} }`;
      case 0x71:
        return `variant { ${several(() => `${reader.name()}(${maybe()})${reader.byte() || ""}`)} }`;
      case 0x70:
        return `list<${value()}>`;
      case 0x6f:
        return `tuple<${several(value)}>`;
      case 0x6e:
        return `flags { ${several(() => reader.name())} }`;
      case 0x6d:
        return `enum { ${several(() => reader.name())} }`;
      case 0x6b:
        return `option<${value()}>`;
      case 0x6a:
        return `result<${maybe()}, ${maybe()}>`;
      case 0x69:
        return `own<${value()}>`;
      case 0x68:
        return `borrow<${value()}>`;
      case 0x40: {
        const head = `func(${several(() => `${reader.name()}: ${value()}`)})`;
        if (reader.byte() === 0) return `${head} -> ${value()}`;
        if (reader.byte() !== 0) throw new Inadmissible(UNSUPPORTED);
        return head;
      }
      default:
        return primitive(form);
    }
  }

  private readValueType(reader: Reader): string {
    // As a signed LEB128 number, a primitive is negative and an index is not.
    if ((reader.peek() & 0xc0) === 0x40) return primitive(reader.byte());
    const shape = this.lookUp(SORT.type, reader.number());
    if (typeof shape !== "string") throw new Inadmissible("is damaged");
    this.spend(shape.length);
    return shape;
  }

  private define(item: Item): Item {
    present(this.spaces.get(item.sort)).push(item.shape);
    return item;
  }

  private lookUp(sort: number, index: number): Shape {
    return present(this.spaces.get(sort)?.[index]);
  }

  private spend(text: number): void {
    this.spent.text += text;
    if (this.spent.text > MOST_TYPE_TEXT || ++this.spent.definitions > MOST_DEFINITIONS) {
      throw new Inadmissible("has far more types and definitions than a plugin needs");
    }
  }
}

function externalName(reader: Reader): string {
  if (reader.byte() > 1) throw new Inadmissible(UNSUPPORTED);
  return reader.name();
}

/** A string encoding (0 to 2), or the index of the memory, the allocator or the clean-up function (3 to 5). */
function readCanonicalOption(reader: Reader): void {
  const option = reader.byte();
  if (option > 5) throw new Inadmissible(UNSUPPORTED);
  if (option > 2) reader.number();
}

function primitive(form: number): string {
  const name = PRIMITIVES[0x7f - form];
  if (name === undefined) throw new Inadmissible(UNSUPPORTED);
  return name;
}

function present<T>(value: T | undefined): T {
  if (value === undefined) throw new Inadmissible("is damaged");
  return value;
}
