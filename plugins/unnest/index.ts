import {
  Builder,
  Column,
  Field,
  Int64Builder,
  ListColumn,
  Mode,
  plugin,
  Transform,
  Type,
  transform,
} from "sluiceway/sdk";

plugin({
  name: "unnest",
  version: "1.0.0",
  description: "Gives a row for each item of a list or entry of a map, or a column for each field of a struct.",
  category: ["Rows"],
});

const step = transform<Unnest>(Mode.Stateless);
const column = step.column("column", "A list, a map, a struct, or text that holds a JSON array.").required();
const into = step.text("into", "For a list: the column for its items. By default they take the list's place.");
const prefix = step.text("prefix", "For a struct or a map: put before the name of each new column.");
const position = step.text("position", "A column for each item's position, from 1.");
const empty = step
  .choice("empty", "What becomes of a row whose list is empty or null.", ["keep", "drop"])
  .default("keep");

class Unnest extends Transform {
  private source: Column = readNested(column.value);
  private targets: Builder[] = [];
  private positions: Int64Builder | null = null;
  private isStruct: bool = this.source.type.kind === "struct";
  private keepsEmpty: bool = empty.value === "keep";

  constructor() {
    super();
    const type = this.source.type;
    const isList = type.kind === "list";
    if (!isList && into.isSet) into.issue(`It is for a list. For a ${type.kind}, give a \`prefix\`.`);
    if (isList && prefix.isSet) prefix.issue("It is for a struct or a map. For a list, give `into`.");
    if (this.isStruct && position.isSet) position.issue("A struct's fields have no positions.");
    if (this.isStruct && !this.keepsEmpty) empty.issue("A struct gives one row, even when it is null.");
    if (!this.isStruct) step.output.chooseRows();
    const names = type.fields.map<string>((field: Field) => prefix.value + field.name);
    if (isList) names[0] = into.or(column.value);
    for (let index = 0; index < names.length; index++) {
      this.targets.push(step.output.make(type.fields[index].renamed(unused(names[index]))));
    }
    if (position.isSet) this.positions = step.output.int64(unused(position.value));
    // A field of a struct, named by its path, is not a column that could be dropped.
    const isColumn = step.input.find(column.value) !== null && step.input.parentOf(column.value) === column.value;
    if (isColumn && !names.includes(column.value)) step.output.drop(column.value);
  }

  row(row: i32): void {
    if (this.isStruct) {
      if (!this.source.isNull(row)) this.copy(row, row);
      return;
    }
    const list = <ListColumn>this.source;
    const count = list.isNull(row) ? 0 : list.size(row);
    if (count === 0 && this.keepsEmpty) step.output.add(row);
    const positions = this.positions;
    for (let item = 0; item < count; item++) {
      const at = step.output.add(row);
      this.copy(at, list.start(row) + item);
      if (positions) positions.set(at, item + 1);
    }
  }

  private copy(to: i32, from: i32): void {
    const children = this.source.children;
    for (let index = 0; index < children.length; index++) this.targets[index].copy(to, children[index], from);
  }
}

function readNested(name: string): Column {
  const type = step.input.field(name).type;
  if (type.isNested) return step.input.read(name);
  if (type.kind === "text" || type.kind === "json") return step.input.read(name, Type.list(Type.json));
  column.issue(`"${name}" has the type ${type.kind}, so there is nothing to unnest.`);
  return step.input.read("", Type.list(Type.json));
}

/** A made column would take the place of one with its name, and that one's values would be lost. */
function unused(name: string): string {
  if (name !== column.value && step.input.find(name)) {
    step.issue(
      `The input has a column "${name}" already. Choose another name with \`prefix\`, \`into\` or \`position\`.`,
    );
  }
  return name;
}
